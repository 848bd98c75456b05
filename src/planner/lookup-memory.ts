// Tells an edit of a lookup from a change in what it finds. A lookup is known by its type and arguments, not its name.

import { argumentsOf, digestOf } from '../language/arguments.js';
import type { Lookup } from '../language/blocks.js';
import type { CompiledStack } from '../language/compile.js';
import type { ValueMap } from '../language/expression/value.js';
import { scopeOf } from '../language/scope.js';
import { canonical, type JsonObject, own } from '../model/json.js';
import type { PastLookups } from '../model/record.js';

/** The results of a plan's lookups, as the record keeps them. */
export function rememberLookups(stack: CompiledStack, results: Record<string, JsonObject>): PastLookups {
  return Object.fromEntries(
    stack.lookups.map((lookup) => [queryOf(stack, lookup, results), results[lookup.name] ?? {}]),
  );
}

/**
 * Gives each lookup that has not been edited the result that it had. They are taken in order, so one whose arguments
 * differ only because another now finds something else is not taken for edited.
 *
 * @throws StackError
 */
export function rewindLookups(stack: CompiledStack, results: ValueMap, past: PastLookups): ValueMap {
  const rewound = { ...results };
  for (const lookup of stack.lookups) {
    const earlier = own(past, queryOf(stack, lookup, rewound));
    if (earlier) rewound[lookup.name] = earlier;
  }
  return rewound;
}

function queryOf(stack: CompiledStack, lookup: Lookup, results: ValueMap): string {
  const scope = scopeOf({ ...stack.variables, ...results }, stack.readFile);
  return digestOf(canonical([lookup.kind.type, argumentsOf({ ...lookup, scope })(null).args]));
}
