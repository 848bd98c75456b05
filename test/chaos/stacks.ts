// Random stacks, and random edits to them.
import fc from 'fast-check';
import { CATALOGUE, type Resources, referencesOf } from './catalogue.js';

/** The numbers choose among whatever the stack has when the edit is made, so an edit outlives the shrinking of others. */
export type Edit =
  | { make: 'add'; address: string; form: number }
  | { make: 'change'; block: number; form: number }
  | { make: 'drop'; block: number };

export const choice = fc.noShrink(fc.nat(719));

export function chosen<T>(options: readonly T[], number: number): T | undefined {
  return options[number % options.length];
}

/** Instances have the most ways to go wrong. */
const addresses = Object.keys(CATALOGUE).flatMap((address) =>
  Array(address === 'aws_instance.fleet' ? 5 : /^aws_spot|\.(ci|gpu|gang)$/.test(address) ? 2 : 1).fill(address),
);

export const addition: fc.Arbitrary<Edit> = fc.noShrink(
  fc.record({ make: fc.constant('add'), address: fc.constantFrom(...addresses), form: choice }),
);

export const edit: fc.Arbitrary<Edit> = fc.noShrink(
  fc.oneof(
    { weight: 6, arbitrary: fc.record({ make: fc.constant('change'), block: choice, form: choice }) },
    { weight: 2, arbitrary: addition },
    { weight: 1, arbitrary: fc.record({ make: fc.constant('drop'), block: choice }) },
  ),
);

export function edited(stack: Resources, edit: Edit): Resources {
  const address = edit.make === 'add' ? edit.address : chosen(Object.keys(stack), edit.block);
  if (address === undefined) return stack;
  if (edit.make === 'drop') return without(stack, address);
  const others = CATALOGUE[address]?.filter((form) => form !== stack[address]) ?? [];
  return withBlock(stack, address, chosen(others, edit.form));
}

/** Brings in whatever the block refers to, in its first form. */
function withBlock(stack: Resources, address: string, args = CATALOGUE[address]?.[0] ?? {}): Resources {
  return referencesOf(args).reduce((grown, used) => (used in grown ? grown : withBlock(grown, used)), {
    ...stack,
    [address]: args,
  });
}

/** Takes out whatever refers to the block too. */
function without({ ...stack }: Resources, address: string): Resources {
  delete stack[address];
  const users = Object.entries(stack).filter(([, args]) => referencesOf(args).includes(address));
  return users.reduce((rest, [user]) => without(rest, user), stack);
}
