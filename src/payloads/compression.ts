import { promisify } from 'node:util';
import { deflate, deflateSync, inflate } from 'node:zlib';
import type { Payload, PayloadCodec } from '@temporalio/common';
import proto from '@temporalio/proto';

const PayloadMessage = proto.temporal.api.common.v1.Payload;

const COMPRESSED = 'binary/holdfast-zlib';

/** Smaller payloads stay as they are, for Temporal's own tools and for clients that have no codec. */
const LEAST_BYTES = 512 * 1024;

/** Far more than any stack within the limits makes. */
const MOST_INFLATED_BYTES = 64 * 1024 * 1024;

/** A record repeats itself enough to shrink severalfold, which is what lets it share a payload with its stack. */
export class CompressionCodec implements PayloadCodec {
  encode(payloads: Payload[]): Promise<Payload[]> {
    return Promise.all(
      payloads.map(async (payload) => {
        if ((payload.data?.length ?? 0) < LEAST_BYTES) return payload;
        const data = await promisify(deflate)(PayloadMessage.encode(payload).finish());
        return { metadata: { encoding: Buffer.from(COMPRESSED) }, data };
      }),
    );
  }

  decode(payloads: Payload[]): Promise<Payload[]> {
    return Promise.all(
      payloads.map(async (payload) => {
        if (!payload.data || Buffer.from(payload.metadata?.encoding ?? []).toString() !== COMPRESSED) return payload;
        return PayloadMessage.decode(await promisify(inflate)(payload.data, { maxOutputLength: MOST_INFLATED_BYTES }));
      }),
    );
  }
}

/** What a value takes up in a payload that is large enough to be compressed. */
export function storedBytes(value: unknown): number {
  return deflateSync(JSON.stringify(value ?? null)).length;
}
