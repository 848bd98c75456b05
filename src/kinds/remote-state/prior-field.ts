import { z } from 'zod';
import type { PriorState } from '../../model/prior-state.js';

const name = z.string().max(4096);

/** As a worker takes it from a submission. There is no room in it for an endpoint or a credential. */
export const priorStateField: z.ZodType<PriorState> = z.strictObject({
  path: name,
  folder: name,
  workspace: name,
  places: z
    .array(
      z.discriminatedUnion('is', [
        z.strictObject({ is: z.literal('file'), file: name, total: z.int().min(0), addresses: z.array(z.string()) }),
        z.strictObject({
          is: z.literal('s3'),
          bucket: name,
          key: name,
          region: name.optional(),
          isElsewhere: z.boolean().optional(),
        }),
        z.strictObject({ is: z.literal('unreadable'), reason: name }),
      ]),
    )
    .max(8),
});
