// What the `imports` of a stack name.
import { type AddressStep, formatAddress, parseAddress } from '../../model/address.js';
import { pairsOf } from '../evaluator/access.js';
import { text } from '../fields.js';
import { type Path, StackError } from '../issues.js';
import { parsePartlyKnown } from '../parse-fields.js';
import { UNKNOWN } from '../plain.js';
import { parseExpression } from '../syntax/parse.js';
import { printExpression } from '../syntax/print.js';
import { compileTemplate, locate, type Scopes } from '../template.js';
import { toPlain } from '../values/plain.js';
import { allMarksOf, isWhollyKnown, unmarked } from '../values/value.js';
import type { Pass } from './pass.js';

/**
 * The ID for each member's address, but for those that are `held`.
 *
 * @throws StackError
 */
export function importsOf({ stack, evaluation }: Pass, held: ReadonlySet<string>): Record<string, string> {
  const { origin } = stack.context;
  const ids = new Map<string, string>();
  for (const [at, { to, id, for_each: collection }] of stack.configuration.document.imports.entries()) {
    const path = ['imports', at];
    const whole =
      collection === undefined
        ? undefined
        : compileTemplate(collection, [...path, 'for_each']).evaluate(evaluation.scopes(origin));
    if (whole !== undefined && (!isWhollyKnown(whole) || allMarksOf(whole) !== 0))
      throw StackError.at([...path, 'for_each'], 'has to be known when the plan is made, and cannot be sensitive');
    // Unlike a block's, its `for_each` can be a list, whose keys are then its indexes.
    const pairs = whole === undefined ? [undefined] : locate([...path, 'for_each'], () => pairsOf(unmarked(whole)));
    for (const pair of pairs) {
      const scopes: Scopes = (here) => {
        const scope = evaluation.scopes(origin)(here);
        return {
          ...scope,
          resolve: (name, ...rest) => pair?.[['each.key', 'each.value'].indexOf(name)] ?? scope.resolve(name, ...rest),
        };
      };
      const address = formatAddress(addressIn(to, scopes, [...path, 'to']));
      if (held.has(address)) continue;
      const value = compileTemplate(id, [...path, 'id']).evaluate(scopes);
      if (allMarksOf(value) !== 0) throw StackError.at([...path, 'id'], 'cannot be sensitive');
      const known = parsePartlyKnown(text(), toPlain(value), [...path, 'id']);
      if (known === UNKNOWN) throw StackError.at([...path, 'id'], 'has to be known when the plan is made');
      if (ids.has(address)) throw StackError.at([...path, 'to'], `${address} is imported twice`);
      ids.set(address, known);
    }
  }
  return Object.fromEntries(ids);
}

/** Its keys are expressions. */
function addressIn(written: string, scopes: Scopes, path: Path): AddressStep[] {
  const parsed = locate(path, () => parseExpression(written));
  const [target, steps] = parsed.is === 'access' ? [parsed.target, parsed.path] : [parsed, []];
  const parts = steps.map((step) => {
    if (step.is !== 'index') return step.is === 'attribute' ? `.${step.name}` : '[*]';
    const key = toPlain(compileTemplate(`\${${printExpression(step.key)}}`, path).evaluate(scopes));
    return `[${JSON.stringify(key)}]`;
  });
  const address = target.is === 'reference' ? parseAddress(target.name + parts.join('')) : undefined;
  if (!address)
    throw StackError.at(path, 'expected the address of a member, whose keys are known when the plan is made');
  return address;
}
