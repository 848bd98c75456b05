import type { ParsedFault } from './schema.js';

/** One fault, firing on one call. */
export type Strike = ParsedFault & {
  /** Puts `resume` off until the fault is released or its `ms` have passed. */
  hold(resume: () => void): void;
};

type StrikeOf<Kind> = Extract<Strike, { kind: Kind }>;

export function strikesOf<Kind extends Strike['kind']>(strikes: readonly Strike[], ...kinds: Kind[]): StrikeOf<Kind>[] {
  return strikes.filter((strike): strike is StrikeOf<Kind> => kinds.some((kind) => kind === strike.kind));
}
