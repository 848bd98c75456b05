// Random stacks, and random edits to them.
import fc from 'fast-check';
import type { JsonObject } from '../../src/model/json.js';
import { CATALOGUE, type Resources, referencesOf } from './catalogue.js';

/** The numbers choose among whatever the stack has when the edit is made, so an edit outlives the shrinking of others. */
export type Edit =
  | { make: 'add'; address: string; form: number }
  | { make: 'change' | 'reverse'; block: number; form: number }
  | { make: 'drop'; block: number };

export const choice = fc.noShrink(fc.nat(719));

export function chosen<T>(options: readonly T[], number: number): T | undefined {
  return options[number % options.length];
}

/** Instances have the most ways to go wrong, and disks the most to lose. An attachment brings in both. */
function weightOf(address: string): number {
  if (/^aws_instance\.(fleet|gate)$/.test(address)) return 6;
  if (/^aws_volume_attachment\.|^aws_ebs_volume\.node$/.test(address)) return 5;
  return /^aws_spot|\.(ci|gpu|gang)$/.test(address) ? 2 : 1;
}

const addresses = Object.keys(CATALOGUE).flatMap((address) => Array(weightOf(address)).fill(address));

export const addition: fc.Arbitrary<Edit> = fc.noShrink(
  fc.record({ make: fc.constant('add'), address: fc.constantFrom(...addresses), form: choice }),
);

export const edit: fc.Arbitrary<Edit> = fc.noShrink(
  fc.oneof(
    { weight: 6, arbitrary: fc.record({ make: fc.constantFrom('change', 'reverse'), block: choice, form: choice }) },
    { weight: 2, arbitrary: addition },
    { weight: 1, arbitrary: fc.record({ make: fc.constant('drop'), block: choice }) },
  ),
);

export function edited(stack: Resources, edit: Edit): Resources {
  // In a stack that has no dependency to reverse, it is a change like any other.
  const reversal = edit.make === 'reverse' ? chosen(reversalsOf(stack), edit.block) : undefined;
  if (reversal) return withBlock(stack, ...reversal);
  const changeable = Object.keys(stack)
    .filter((address) => CATALOGUE[address]?.[1])
    .flatMap((address) => Array(address.startsWith('aws_instance.') ? 3 : 1).fill(address));
  const blocks = edit.make === 'drop' ? Object.keys(stack) : changeable;
  const address = edit.make === 'add' ? edit.address : chosen(blocks, edit.block);
  if (address === undefined) return stack;
  if (edit.make === 'drop') {
    const rest = without(stack, address);
    return Object.keys(rest).length > 0 ? rest : stack;
  }
  const others = CATALOGUE[address]?.filter((form) => form !== stack[address]) ?? [];
  return withBlock(stack, address, chosen(others, edit.form) ?? stack[address]);
}

/** The forms in which a block would refer to one that now refers to it. */
function reversalsOf(stack: Resources): [string, JsonObject][] {
  return Object.keys(stack).flatMap((address) =>
    (CATALOGUE[address] ?? [])
      .filter((form) => referencesOf(form).some((used) => referencesOf(stack[used] ?? {}).includes(address)))
      .map((form): [string, JsonObject] => [address, form]),
  );
}

/** Brings in whatever the block refers to, in its first form that does not refer back. That can reverse a dependency. */
function withBlock(stack: Resources, address: string, args: JsonObject = {}): Resources {
  const fits = (form: JsonObject | undefined): boolean => form !== undefined && !referencesOf(form).includes(address);
  return referencesOf(args).reduce(
    (grown, used) => (fits(grown[used]) ? grown : withBlock(grown, used, CATALOGUE[used]?.find(fits))),
    { ...stack, [address]: args },
  );
}

/** Takes out whatever refers to the block too. */
function without({ ...stack }: Resources, address: string): Resources {
  delete stack[address];
  const users = Object.entries(stack).filter(([, args]) => referencesOf(args).includes(address));
  return users.reduce((rest, [user]) => without(rest, user), stack);
}
