// A block's `capacity`: the options that it can be launched on, and how few members will do.
import type { JsonObject } from './json.js';
import type { Key } from './keys.js';
import { overlay } from './paths.js';

export type Capacity = {
  minCount?: number;
  together: boolean;
  /** For each option after the block's own, the templates of the arguments that it overrides. */
  fallbacks: JsonObject[];
};

/** Where a new member has to be made, as its disk or the rest of its gang is there. */
export type Hold = {
  /** The numbers of the options that may be tried. */
  options: number[];
  /** An option that leaves the zone to EC2 is given this one. */
  zone?: string;
};

/** One way to launch a member. */
export type Option = {
  /** The block's own arguments are option 1, and its fallbacks follow. */
  number: number;
  label: string;
  /** Each argument that any option of the block overrides. Null where this one leaves it unset. */
  overrides: JsonObject;
  /** A launch that EC2 refuses may leave a request waiting, which can still be filled. */
  leavesRequests: boolean;
  /** The arguments that it leaves to EC2, and that a later member of a gang takes from the attributes of an earlier one. */
  followed: string[];
};

/** The options of those members of a block that have the same ones. */
export type Choice = { keys: Key[]; options: Option[] };

/** What one option has given in one operation. */
export type OptionTally = {
  option: number;
  label: string;
  asked: number;
  gave: number;
  /** The code of its latest answer, if that was a refusal. */
  refusal?: string;
};

/** The members that a block with `min_count` went without, and the last thing that stood in their way. */
export type Shortfall = { keys: Key[]; reason: string };

export function withOption(args: JsonObject, option: Option | undefined): JsonObject {
  return option ? overlay(args, option.overrides, Object.keys(option.overrides)) : args;
}

export function describeTally({ option, label, gave, refusal }: OptionTally): string {
  return `option ${option}, ${label}: gave ${gave}${refusal ? `, then ${refusal}` : ''}`;
}
