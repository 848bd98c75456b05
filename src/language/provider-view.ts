// A kind as Terraform's provider has it, which is how a `.tf` file sees it.
import type { BlockSchema, Fault } from '../kinds/schema.js';
import type { PlainMap } from './plain.js';
import { fromPlain } from './values/plain.js';
import type { Value } from './values/value.js';

/** Where the stack is. The region is unset while it is not known. */
export type Whereabouts = { region?: string };

/** The arguments and nested blocks that the provider takes, also those that the kind lacks. */
export function providerArguments(kind: BlockSchema): string[] {
  return Object.keys(kind.schema.shape);
}

/**
 * From the arguments that a `.tf` file gives, in which any part may be unknown, to those of the kind's schema. A value
 * that needs no change is passed on as the very same object.
 *
 * @returns With `lacking`, the arguments that ask for something that the kind cannot do.
 */
export function fromProvider(
  _kind: BlockSchema,
  given: PlainMap,
  _where: Whereabouts,
): { args: PlainMap; lacking: Fault[] } {
  return { args: given, lacking: [] };
}

/** The provider's attributes that a reference can read. */
export function providerAttributes(kind: BlockSchema): string[] {
  return [...new Set([...Object.keys(kind.attributes), ...Object.keys(kind.schema.shape)])];
}

/** The kind's own arguments and attributes that one of the provider's is made of, or goes into. */
export function nativeNames(_kind: BlockSchema, name: string): string[] {
  return [name];
}

/** One attribute of a member, with the provider's type. `member` has at least its `nativeNames`, perhaps unknown. */
export function providerAttribute(_kind: BlockSchema, member: PlainMap, name: string, _where: Whereabouts): Value {
  return fromPlain(member[name]);
}
