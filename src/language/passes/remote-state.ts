// `terraform_remote_state` is the one lookup whose result says itself what its types are, and what is sensitive.
import { hasSensitive } from '../../kinds/remote-state/contents.js';
import { localOutputs } from '../../kinds/remote-state/local.js';
import { REMOTE_STATE, remoteStateSchema } from '../../kinds/remote-state/schema.js';
import { definedEntries } from '../../model/json.js';
import { ExpressionError } from '../faults.js';
import type { Lookup } from '../graph/nodes.js';
import { isMap, type Plain, type PlainMap } from '../plain.js';
import { convert } from '../values/convert.js';
import { fromPlain } from '../values/plain.js';
import { ANY, BOOL, NUMBER, objectType, STRING, type Type, tupleType } from '../values/types.js';
import { Mark, objectOf, type Value, withMarks } from '../values/value.js';
import type { Desired } from './arguments.js';
import type { Evaluation } from './evaluation.js';

export function isRemoteState(address: string): boolean {
  return address.split('.').at(-2) === REMOTE_STATE;
}

/** Asks for the local states that a lookup names, so that they are submitted. A missing one is left to the plan. */
export function askForStates(lookup: Lookup, members: Desired[], evaluation: Evaluation): void {
  if (!isRemoteState(lookup.address)) return;
  for (const { args, unknown } of members) {
    const isPlaced = args.backend === 'local' && unknown.every((name) => name === 'defaults');
    const answer = isPlaced && localOutputs(evaluation.world.disk, remoteStateSchema.schema.parse(args));
    if (answer && 'outputs' in answer) evaluation.hasMetSecret ||= hasSensitive(answer.outputs);
  }
}

export function holdsSensitiveOutput(lookup: Lookup, result: Plain | undefined): boolean {
  const outputs = isRemoteState(lookup.address) && isMap(result) && isMap(result.outputs) ? result.outputs : {};
  return Object.values(outputs).some((output) => isMap(output) && output.sensitive === true);
}

/** @param sensitive The lookup's sensitive arguments. */
export function stateOutputs({ outputs, defaults }: PlainMap, sensitive: readonly string[]): Value {
  const entriesOf = (map: Plain | undefined): [string, Plain][] => (isMap(map) ? definedEntries(map) : []);
  const marked = (value: Value, isSensitive: boolean): Value => withMarks(value, isSensitive ? Mark.sensitive : 0);
  return objectOf([
    ...entriesOf(defaults).map(([name, value]): [string, Value] => [
      name,
      marked(fromPlain(value), sensitive.includes('defaults') || sensitive.includes(`defaults.${name}`)),
    ]),
    ...entriesOf(outputs).flatMap(([name, output]): [string, Value][] =>
      isMap(output) ? [[name, marked(typed(output), output.sensitive === true)]] : [],
    ),
  ]);
}

function typed({ value, type }: PlainMap): Value {
  try {
    return convert(fromPlain(value), typeIn(type));
  } catch (error) {
    // Its message would quote the value.
    if (error instanceof ExpressionError) return fromPlain(value);
    throw error;
  }
}

function typeIn(written: Plain | undefined): Type {
  if (!Array.isArray(written)) return [STRING, NUMBER, BOOL].find(({ is }) => is === written) ?? ANY;
  const [is, inner] = written;
  if (is === 'list' || is === 'set' || is === 'map') return { is, element: typeIn(inner) };
  if (Array.isArray(inner)) return tupleType(inner.map(typeIn));
  return isMap(inner) ? objectType(Object.entries(inner).map(([name, part]) => [name, typeIn(part)])) : ANY;
}
