// What is stored and passed about of a block that a Terraform provider serves.
import type { Json } from './json.js';

/** How a create that went unanswered is found again. `nothing` is to be found of what exists only in the record. */
export type FoundBy = 'identity' | 'search' | 'nothing' | 'not at all';

/** One version of a provider. `source` is as in `required_providers`, without the host of the public registry. */
export type Release = { source: string; version: string };

export type Hosted = Release & { foundBy: FoundBy };

/** The sorts of type that a provider has. */
export type Section = 'resources' | 'data' | 'ephemeral';

/** A type, as Terraform writes it in JSON. */
export type WireType =
  | 'string'
  | 'number'
  | 'bool'
  | 'dynamic'
  | ['list' | 'set' | 'map', WireType]
  | ['object', { [name: string]: WireType }, ...string[][]]
  | ['tuple', WireType[]];

/** The attributes and nested blocks of a provider's schema, by name. */
export type Fields = { [name: string]: Field };

export type Field = {
  required?: boolean;
  optional?: boolean;
  computed?: boolean;
  sensitive?: boolean;
  writeOnly?: boolean;
} & ({ type: WireType } | Nested);

export type Nested = {
  nesting: 'single' | 'group' | 'list' | 'set' | 'map';
  fields: Fields;
  /** It is written as a block, and so is empty where an attribute would be null. */
  isBlock?: boolean;
  least?: number;
  most?: number;
};

/** Of a provider's function. */
export type Signature = {
  parameters: { type: WireType; allowsNull?: boolean }[];
  rest?: { type: WireType; allowsNull?: boolean };
  returns: WireType;
};

/** What such a function has given, each by a digest of its call. */
export type Results = Record<string, { value: Json; type: WireType }>;

/** Among a hosted member's attributes, what only its provider's host reads. */
export const HOST_ATTRIBUTE = 'holdfast';

/** Among its arguments, the configuration of its provider, and the digest of its write-only arguments. */
export const PROVIDER_ARGUMENT = 'provider';
export const WRITE_ONLY_ARGUMENT = 'write_only';

/** Workflows treat alike all the hosted types that are found again alike. */
export function traitsKey({ foundBy }: Pick<Hosted, 'foundBy'>): string {
  return `hosted, found by ${foundBy}`;
}
