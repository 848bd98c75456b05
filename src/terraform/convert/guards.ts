// What a configuration says in order to keep a resource, or to stop an apply. Each is obeyed or refused, never dropped.

import { evaluate, type Scope } from '../../language/expression/evaluate.js';
import { ExpressionError } from '../../language/expression/syntax.js';
import { booleanIn } from '../../language/expression/value.js';
import { scopeOf } from '../../language/scope.js';
import { definedEntries, type Json, type JsonObject } from '../../model/json.js';
import { bareText, bodiesIn, type SourceBlock } from '../read/configuration.js';
import { expressionOf } from '../read/values.js';
import type { Project } from './project.js';

/** The blocks that edit Terraform's state, each with what would happen without it and what to do instead. */
export const STATE_BLOCKS = new Map<string, (body: JsonObject) => string>([
  [
    'moved',
    ({ from, to }) =>
      `an apply would delete ${bareText(from)} and make ${bareText(to)}. ` +
      'Keep the old address or, if the stack does not hold that, take this block out',
  ],
  [
    'removed',
    ({ from }) =>
      `an apply would delete ${bareText(from)}. ` +
      'To keep it, release the stack and import the rest. Otherwise take this block out',
  ],
  [
    'import',
    ({ to }) => `an apply would make a second ${bareText(to)}. Take this block out, and use "holdfast import"`,
  ],
]);

/** Arguments that Holdfast lacks, with what would happen without them. */
export const KEEPING_ARGUMENTS: Record<string, string> = {
  disable_api_stop: 'the instance could be stopped',
  disable_api_termination: 'the instance could be terminated',
  final_snapshot: 'the volume would be deleted with no snapshot',
  skip_destroy: 'it would be removed all the same',
  stop_instance_before_detaching: 'the volume would be detached from a running instance',
  user_data_replace_on_change: 'a change to user_data would replace the instance',
};

export const CONDITIONS = ['precondition', 'postcondition'];

const ACCOUNT_LISTS = ['allowed_account_ids', 'forbidden_account_ids'];

/** Covers the guards that stand outside a resource's arguments, also in blocks that the stack has no other use for. */
export function checkGuards(project: Project): void {
  const { blocks, findings, leftOut, variables } = project;
  const values = Object.fromEntries([...variables].map(([name, { value }]) => [name, value]));
  const scope = scopeOf(Object.fromEntries(definedEntries(values)), project.readFile);
  for (const block of blocks) {
    const { type, address, body } = block;
    const refuse = (consequence: string, ...path: string[]): void =>
      findings.refuse({ block, path }, `is not supported, so ${consequence}`);
    const consequence = STATE_BLOCKS.get(type)?.(body);
    if (consequence) refuse(consequence);
    if (type === 'variable' && values[address] !== undefined) validate(block, scope, project);
    if (block === project.provider) {
      for (const name of ACCOUNT_LISTS.filter((list) => isSet(body[list])))
        refuse("an apply could act in any account. Take it out, and use the worker's --allow-account", name);
    }
    // A resource that stays with Terraform keeps its conditions there.
    if (!['resource', 'data', 'output'].includes(type) || (type === 'resource' && leftOut.has(address))) continue;
    const [holders, path] = type === 'output' ? [[body], []] : [bodiesIn(body.lifecycle), ['lifecycle']];
    for (const name of CONDITIONS.filter((condition) => holders.some((holder) => isSet(holder[condition]))))
      refuse('an apply would go ahead where it fails. Take it out to do without it', ...path, name);
  }
}

function isSet(value: Json | undefined): boolean {
  return [value ?? []].flat().length > 0;
}

function validate(block: SourceBlock, scope: Scope, { findings }: Project): void {
  const place = { block, path: ['validation'] };
  for (const { condition = null, error_message: message } of bodiesIn(block.body.validation)) {
    try {
      if (booleanIn(evaluate(expressionOf(condition), scope)) !== true) findings.refuse(place, `fails: ${message}`);
    } catch (error) {
      if (!(error instanceof ExpressionError)) throw error;
      // The evaluator's message can quote the value, which may be a secret.
      findings.refuse(place, 'cannot be evaluated from the variables alone. Take it out to do without it');
    }
  }
}
