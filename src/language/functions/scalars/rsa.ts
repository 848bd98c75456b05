import { constants, createPrivateKey, type KeyObject, privateDecrypt } from 'node:crypto';
import { fail } from '../../faults.js';
import { STRING } from '../../values/types.js';
import { type Builtins, builtin, text } from '../builtin.js';
import { fromBase64 } from './bytes.js';
import type { Spend } from './characters.js';

/** Gives the fields of an SSH message one by one. Each has its length before it. */
function fieldsOf(bytes: Buffer): (skipped?: number) => Buffer {
  let at = 0;
  return (skipped = 0) => {
    const start = at + skipped + 4;
    at = start + bytes.readUInt32BE(start - 4);
    return bytes.subarray(start, at);
  };
}

/** What ssh-keygen writes, which OpenSSL does not read. */
function openSshKey(body: string): KeyObject {
  const outer = fieldsOf(Buffer.from(body, 'base64'));
  const [cipher] = [outer('openssh-key-v1\0'.length), outer(), outer(), outer(4)];
  const inner = fieldsOf(outer());
  if (String(cipher) !== 'none' || String(inner(8)) !== 'ssh-rsa') throw new Error('not a plain RSA key');
  const next = (): bigint => BigInt(`0x${inner().toString('hex')}`);
  const [n, e, d, qi, p, q] = [next(), next(), next(), next(), next(), next()];
  const parts = Object.entries({ n, e, d, qi, p, q, dp: d % (p - 1n), dq: d % (q - 1n) }).map(([name, part]) => {
    const hex = part.toString(16);
    return [name, Buffer.from(hex.length % 2 ? `0${hex}` : hex, 'hex').toString('base64url')];
  });
  return createPrivateKey({ format: 'jwk', key: { kty: 'RSA', ...Object.fromEntries(parts) } });
}

function keyIn(pem: string): KeyObject {
  try {
    const [, body] = /-----BEGIN OPENSSH PRIVATE KEY-----([^-]*)/.exec(pem) ?? [];
    // With no passphrase at all, OpenSSL could ask for one.
    return body ? openSshKey(body) : createPrivateKey({ key: pem, passphrase: '' });
  } catch {
    return fail('the key is not a private RSA key in PEM, with no passphrase');
  }
}

function decrypt(secret: Buffer, key: KeyObject, spend: Spend): string {
  const bits = key.asymmetricKeyType === 'rsa' ? key.asymmetricKeyDetails?.modulusLength : undefined;
  if (!bits) fail('the key is not an RSA key');
  spend(40_000 * (bits / 2048) ** 3);
  const refuse = (): never => fail('the text was not encrypted for this key');
  let block: Buffer;
  try {
    // Node 20 no longer takes off PKCS #1 padding by itself.
    block = privateDecrypt({ key, padding: constants.RSA_NO_PADDING }, secret);
  } catch {
    return refuse();
  }
  const end = block.indexOf(0, 2);
  return block.readUInt16BE(0) === 2 && end >= 10 ? block.toString('utf8', end + 1) : refuse();
}

export const RSA_FUNCTIONS: Builtins = {
  rsadecrypt: builtin({ parameters: [text, text], returns: STRING }, ([secret, pem], _, { spend }) => {
    spend(20_000);
    return decrypt(fromBase64(secret), keyIn(pem), spend);
  }),
};
