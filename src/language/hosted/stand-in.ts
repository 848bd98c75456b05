// What a client without a provider knows of its types: only what the block itself says. The worker checks the rest.
import { z } from 'zod';
import type { KindSchema } from '../../kinds/schema.js';
import type { Fields } from '../../model/hosted.js';

export function standInFor(type: string, names: string[]): KindSchema {
  const fields: Fields = Object.fromEntries(names.map((name) => [name, { type: 'dynamic', optional: true }]));
  return {
    type,
    summary: '',
    schema: z.object(Object.fromEntries(names.map((name) => [name, z.json().optional()]))),
    attributes: {},
    ifUnanswered: 'stop',
    hosted: { fields, foundBy: 'not at all' },
  };
}

export function isStandIn({ hosted }: Pick<KindSchema, 'hosted'>): boolean {
  return hosted !== undefined && !hosted.release;
}
