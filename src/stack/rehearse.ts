import type { Key } from '../model/keys.js';
import type { Desired } from './arguments.js';
import { argumentsOf, promisedValue } from './arguments.js';
import type { Block } from './blocks.js';
import type { CompiledStack } from './compile.js';
import { countField } from './document.js';
import type { Scope } from './expression/evaluate.js';
import { compileTemplate } from './expression/template.js';
import { UNKNOWN, type Value, type ValueMap } from './expression/value.js';
import { type Issues, StackError } from './issues.js';
import { checkExtent, LIMITS } from './limits.js';
import { checkGang, offersOf } from './options.js';
import { parsePartlyKnown } from './parse-fields.js';
import { scopeOf, withIndex } from './scope.js';

export function keysOf(count: number | null): Key[] {
  return count === null ? [null] : Array.from({ length: count }, (_, index) => index);
}

/** Evaluates the counts of a stack's blocks, and refuses them once they add up to too many. */
export function counter(scope: Scope): (block: Block) => number | null | typeof UNKNOWN {
  let total = 0;
  return ({ count: template, path }) => {
    const count = template ? parsePartlyKnown(countField, template.evaluate(scope), [...path, 'count']) : null;
    total += typeof count === 'number' ? count : 1;
    if (total > LIMITS.resources)
      throw StackError.at(['resources'], `over the limit of ${LIMITS.resources} resources in a stack`);
    return count;
  };
}

/**
 * Evaluates the whole stack with what only EC2 can tell left unknown. That finds bad values and indexes offline, and
 * reads every file that an apply could need.
 */
export function rehearse(stack: CompiledStack, issues: Issues): void {
  const values: ValueMap = { ...stack.variables };
  const scope: Scope = { ...scopeOf(values, {}), readFile: stack.readFile };
  const expanded: Value[] = [];

  for (const lookup of stack.lookups) {
    issues.attempt(() => argumentsOf({ ...lookup, scope })(null));
    values[lookup.name] = UNKNOWN;
  }
  const countOf = counter(scope);
  for (const block of stack.blocks) {
    const value = issues.attempt((): Value => {
      const count = countOf(block);
      const options = { ...block, stackTags: stack.tags };
      if (count === 0 || count === UNKNOWN) {
        // It may have no members, and then nothing that it refers to has to have any.
        const resolve: Scope['resolve'] = (name) => (block.dependsOn.includes(name) ? UNKNOWN : scope.resolve(name));
        offersOf({ ...options, scope: { ...scope, resolve } })(UNKNOWN);
        return count === 0 ? [] : UNKNOWN;
      }
      const keys = keysOf(count);
      expanded.push(compileTemplate(block.templates, block.path).evaluate(withIndex(scope, keys[0] ?? null)));
      const wanted = keys.map(offersOf({ ...options, scope }));
      checkCapacity(block, wanted);
      const members = wanted.map((desired) => promisedValue(block.kind, desired));
      return count === null ? (members[0] ?? null) : members;
    });
    values[block.address] = value ?? UNKNOWN;
  }
  for (const [name, source = null] of Object.entries(stack.outputs.templates)) {
    issues.attempt(() => compileTemplate(source, ['outputs', name]).evaluate(scope));
  }
  issues.attempt(() => checkExtent(expanded, ' once its files and variables are expanded'));
}

/** @throws StackError */
export function checkCapacity({ capacity, kind, path }: Block, members: Desired[]): void {
  if (members.length > 0 && (capacity?.minCount ?? 0) > members.length) {
    throw StackError.at([...path, 'capacity', 'min_count'], `is more than the ${members.length} that the block has`);
  }
  if (capacity?.together) checkGang(members, kind.launchSize ?? 1, path);
}
