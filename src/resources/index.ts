import { typeOfAddress } from '../model/keys.js';
import { instance } from './instance.js';
import type { Kind } from './kind.js';
import { subnet } from './subnet.js';
import { vpc } from './vpc.js';

export const KINDS: readonly Kind[] = [vpc, subnet, instance];

/** The kind of a block whose address has already been validated. */
export function kindOf(address: string): Kind {
  const type = typeOfAddress(address);
  const kind = KINDS.find((candidate) => candidate.type === type);
  if (!kind) throw new Error(`This version of Holdfast has no resource type ${type}`);
  return kind;
}
