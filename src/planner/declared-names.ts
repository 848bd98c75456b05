// A block can name what its stack makes with no reference to it, as when both take the name from one variable.
import { memoize } from 'es-toolkit';
import type { Pass } from '../language/passes/pass.js';
import { isMap, type Plain } from '../language/plain.js';

/** Gives the `name` of each of the stack's members of a type, as far as the plan knows them. */
export function declaredNames({ stack, counts, values }: Pass): (type: string) => string[] {
  const membersOf = (address: string): (Plain | undefined)[] => {
    const value = values.get(address);
    if (Array.isArray(value)) return value;
    return isMap(value) && counts.get(address) ? Object.values(value) : [value];
  };
  return memoize((type: string) =>
    stack.blocks
      .filter(({ kind }) => kind.type === type)
      .flatMap(({ address }) => membersOf(address))
      .flatMap((member) => (isMap(member) && typeof member.name === 'string' ? [member.name] : [])),
  );
}
