import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import type { DataConverter, Payload, PayloadCodec } from '@temporalio/common';
import proto from '@temporalio/proto';
import { CompressionCodec } from '../payloads/compression.js';
import { isForDisplay, label } from '../payloads/display.js';
import { checkKeys, type EncryptionKey, KEYS_VARIABLE, KeyError, keysFromEnvironment } from './keys.js';

const PayloadMessage = proto.temporal.api.common.v1.Payload;

const CIPHER = 'aes-256-gcm';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

export const ENCRYPTED = 'binary/holdfast-aes-256-gcm';

/** Who failed to decrypt. A worker's error reaches a client as text, so the text has to say. */
export type Holder = 'client' | 'worker';

/** Finds this codec's errors in the failures that Temporal relays. */
export const KEY_COMPLAINT = /The (?:client|worker)(?:'s key| has no key) "[^\n]*?ENCRYPTION_KEYS\./;

/** For a Temporal client of your own. Without keys it encrypts nothing, and still explains what it cannot read. */
export function createDataConverter(
  keys: readonly EncryptionKey[] = keysFromEnvironment(),
  holder: Holder = 'client',
): DataConverter {
  return { payloadCodecs: [new CompressionCodec(), new EncryptionCodec(keys, holder)] };
}

/** The ID of the key with which a converter encrypts, if it does. */
export function encryptingKeyId({ payloadCodecs = [] }: DataConverter): string | undefined {
  return payloadCodecs.find((codec) => codec instanceof EncryptionCodec)?.keyId;
}

/** Encrypts with the first key and decrypts with any. What was written before there was a key stays readable. */
export class EncryptionCodec implements PayloadCodec {
  constructor(
    private readonly keys: readonly EncryptionKey[],
    private readonly holder: Holder,
  ) {
    checkKeys(keys);
  }

  get keyId(): string | undefined {
    return this.keys[0]?.id;
  }

  async encode(payloads: Payload[]): Promise<Payload[]> {
    const [key] = this.keys;
    return payloads.map((payload) => (key && !isForDisplay(payload) ? encrypt(payload, key) : payload));
  }

  async decode(payloads: Payload[]): Promise<Payload[]> {
    return payloads.map((payload) => (label(payload, 'encoding') === ENCRYPTED ? this.decrypt(payload) : payload));
  }

  private decrypt(payload: Payload): Payload {
    const id = label(payload, 'encryption-key-id');
    const key = this.keys.find((candidate) => candidate.id === id);
    if (!key) {
      const held = this.keys.map((other) => `"${other.id}"`).join(', ') || 'none';
      throw new KeyError(
        `The ${this.holder} has no key "${id}", which this data is encrypted with; it has ${held}. Add that key to its ${KEYS_VARIABLE}.`,
      );
    }
    const data = payload.data ?? new Uint8Array();
    try {
      const decipher = createDecipheriv(CIPHER, key.secret, data.subarray(0, NONCE_BYTES), {
        authTagLength: TAG_BYTES,
      });
      decipher.setAAD(Buffer.from(id)).setAuthTag(data.subarray(-TAG_BYTES));
      const body = data.subarray(NONCE_BYTES, -TAG_BYTES);
      return PayloadMessage.decode(Buffer.concat([decipher.update(body), decipher.final()]));
    } catch {
      throw new KeyError(
        `The ${this.holder}'s key "${id}" is not the one of that ID that this data is encrypted with, or the data is damaged. Check its ${KEYS_VARIABLE}.`,
      );
    }
  }
}

function encrypt(payload: Payload, { id, secret }: EncryptionKey): Payload {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv(CIPHER, secret, nonce).setAAD(Buffer.from(id));
  const body = [cipher.update(PayloadMessage.encode(payload).finish()), cipher.final()];
  return {
    metadata: { encoding: Buffer.from(ENCRYPTED), 'encryption-key-id': Buffer.from(id) },
    data: Buffer.concat([nonce, ...body, cipher.getAuthTag()]),
  };
}
