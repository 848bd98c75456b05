import { typeOfAddress } from '../model/keys.js';
import { COMPUTE_KINDS } from './compute/index.js';
import type { Kind } from './kind.js';
import { NETWORK_KINDS } from './network/index.js';
import { RULES_KINDS } from './rules/index.js';

export const KINDS: readonly Kind[] = [...NETWORK_KINDS, ...RULES_KINDS, ...COMPUTE_KINDS];

/** The kind of a block whose address has already been validated. */
export function kindOf(address: string): Kind {
  const type = typeOfAddress(address);
  const kind = KINDS.find((candidate) => candidate.type === type);
  if (!kind) throw new Error(`This version of Holdfast has no resource type ${type}`);
  return kind;
}
