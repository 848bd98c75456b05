import type { Key } from '../model/keys.js';
import { keysOf } from '../model/keys.js';
import { keysThatFit, MAX_TAG_VALUE_LENGTH } from '../model/tags.js';
import type { Desired } from './arguments.js';
import { argumentsOf, promisedValue } from './arguments.js';
import type { Block } from './blocks.js';
import type { CompiledStack } from './compile.js';
import type { Scope } from './expression/evaluate.js';
import { compileTemplate } from './expression/template.js';
import { UNKNOWN, type Value, type ValueMap } from './expression/value.js';
import { type Issues, StackError } from './issues.js';
import { extentCheck } from './limits.js';
import { counter, gathered, memberScopes } from './members.js';
import { checkGang, offersOf } from './options.js';
import { scopeOf } from './scope.js';

/**
 * Evaluates the whole stack with what only EC2 can tell left unknown. That finds bad values and indexes offline, and
 * reads every file that an apply could need.
 */
export function rehearse(stack: CompiledStack, issues: Issues, unset: ValueMap): void {
  const values: ValueMap = { ...stack.variables, ...unset };
  const scope = scopeOf(values, stack.readFile);
  const checkExtent = extentCheck();

  for (const lookup of stack.lookups) {
    issues.attempt(() => argumentsOf({ ...lookup, scope })(null));
    values[lookup.name] = UNKNOWN;
  }
  const countOf = counter(scope);
  for (const block of stack.blocks) {
    const value = issues.attempt((): Value => {
      const count = countOf(block);
      const options = { ...block, stackTags: stack.tags };
      if (count === UNKNOWN || keysOf(count).length === 0) {
        // It may have no members, and then nothing that it refers to has to have any.
        const resolve: Scope['resolve'] = (name) => (block.dependsOn.includes(name) ? UNKNOWN : scope.resolve(name));
        offersOf({ ...options, scope: { ...scope, resolve } })(UNKNOWN);
        return count === UNKNOWN ? UNKNOWN : gathered(count, []);
      }
      const keys = keysOf(count);
      const first = memberScopes(scope, block.forEach ?? compileTemplate(null, []))(keys[0] ?? null);
      const expanded = compileTemplate({ ...block.templates, for_each: null }, block.path).evaluate(first);
      checkExtent(expanded, ' once its files and variables are expanded');
      const wanted = keys.map(offersOf({ ...options, scope }));
      checkCapacity(block, keys, wanted);
      const members = wanted.map((desired) => promisedValue(block.kind, desired));
      return gathered(count, members);
    });
    values[block.address] = value ?? UNKNOWN;
  }
  for (const name of Object.keys(stack.variables)) issues.attempt(() => scope.resolve(name));
  for (const [name, source = null] of Object.entries(stack.outputs.templates)) {
    issues.attempt(() => compileTemplate(source, ['outputs', name]).evaluate(scope));
  }
}

/** @throws StackError */
export function checkCapacity({ capacity, kind, path }: Block, keys: Key[], members: Desired[]): void {
  if (members.length > 0 && (capacity?.minCount ?? 0) > members.length) {
    throw StackError.at([...path, 'capacity', 'min_count'], `is more than the ${members.length} that the block has`);
  }
  if (!capacity?.together) return;
  checkGang(members, kind.launchSize ?? 1, path);
  if (keysThatFit(keys).length < keys.length) {
    const message = `needs keys that together fit the ${MAX_TAG_VALUE_LENGTH} characters of one launch's tag: shorten them, or use count`;
    throw StackError.at([...path, 'capacity', 'together'], message);
  }
}
