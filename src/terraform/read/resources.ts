// Resources, lookups and calls of modules, with what Terraform lets each of them have.
import { ExpressionError } from '../../language/faults.js';
import { type Expression, textOf } from '../../language/syntax/ast.js';
import { parseExpression } from '../../language/syntax/parse.js';
import { printExpression, toStackValue } from '../../language/syntax/print.js';
import { definedEntries, type Json, type JsonObject } from '../../model/json.js';
import { type Argument, argumentOf, bareText, blocksOf, conceal, type SourceBlock, typeMadeBy } from './blocks.js';
import { type Entries, entriesOf, singleOf } from './bodies.js';
import type { Draft, Reader } from './draft.js';
import { withoutCredentials } from './installed.js';
import { withoutStateAccess } from './remote-state.js';

const META_BLOCKS = ['lifecycle', 'timeouts'];
const CONDITIONS = ['precondition', 'postcondition'];

/** @param isOptional It is a check's own lookup, whose failure only warns. */
export function addResource(block: SourceBlock, draft: Draft, isOptional = false): void {
  const reader = draft.reader(block);
  const section = block.type === 'data' || block.type === 'ephemeral' ? block.type : 'resources';
  const add = (body: Json): void => draft.set(section, block.labels.join('.'), body, block);
  const own = {
    ...block,
    attributes: block.attributes.filter(({ name }) => name !== 'provider' && name !== 'depends_on'),
    blocks: block.blocks.filter((nested) => !META_BLOCKS.includes(nested.type) && typeMadeBy(nested) !== 'timeouts'),
  };
  const provider = argumentOf(block, 'provider');
  const timeouts = block.blocks.filter((nested) => typeMadeBy(nested) === 'timeouts');
  const lifecycle = compact({ ...lifecycleOf(block, reader), optional: isOptional || undefined });
  add({
    ...bodyOf(entriesOf(withoutStateAccess(own, draft), reader)),
    ...compact({
      provider: provider && bareText(provider.value),
      depends_on: addressesIn(argumentOf(block, 'depends_on'), reader),
      timeouts: timeouts.length > 0 ? timeoutsOf(timeouts, block, reader) : undefined,
      lifecycle,
    }),
  });
}

export function addModuleCall(block: SourceBlock, draft: Draft): void {
  const reader = draft.reader(block);
  for (const nested of block.blocks) reader.fault(nested, 'a call of a module takes no such block', nested.type);
  const [source, version] = [
    reader.required(block, 'source') && reader.constant(block, 'source'),
    reader.constant(block, 'version'),
  ];
  const shown = typeof source === 'string' ? withoutCredentials(source) : source;
  if (shown !== source) conceal(argumentOf(block, 'source') ?? block);
  const meta = ['source', 'version', 'providers', 'depends_on', 'ignore_nested_deprecations'];
  const inputs = block.attributes.filter(({ name }) => !meta.includes(name));
  const body = {
    ...compact({ source: shown, version: typeof version === 'number' ? String(version) : version }),
    ...bodyOf(inputs.map(({ name, value }) => [name, value])),
    ...compact({
      depends_on: addressesIn(argumentOf(block, 'depends_on'), reader),
      providers: passedBy(block, reader),
    }),
  };
  draft.set('modules', block.labels.join(), body, block);
}

function passedBy(call: SourceBlock, reader: Reader): JsonObject {
  const argument = argumentOf(call, 'providers');
  if (argument?.value.is === 'object')
    return Object.fromEntries(argument.value.entries.map((entry) => entry.map(bareText)));
  if (argument) reader.fault(argument, 'expected a map, such as { aws = aws.west }', 'providers');
  return {};
}

function bodyOf(entries: Entries): JsonObject {
  return Object.fromEntries(entries.map(([name, value]) => [name, toStackValue(value)]));
}

/** Without what is unset or empty. */
export function compact(settings: JsonObject): JsonObject {
  const isEmpty = (value: Json): boolean => typeof value === 'object' && Object.keys(value ?? {}).length === 0;
  return Object.fromEntries(definedEntries(settings).filter(([, value]) => !isEmpty(value)));
}

function timeoutsOf(blocks: SourceBlock[], owner: SourceBlock, reader: Reader): Json | undefined {
  const withoutRead = (block: SourceBlock): SourceBlock => {
    const read = argumentOf(block, 'read');
    if (read) reader.notice(read, 'dropped: reads have no timeout of their own', 'timeouts', 'read');
    return {
      ...block,
      attributes: block.attributes.filter((one) => one !== read),
      blocks: block.blocks.map(withoutRead),
    };
  };
  const timeouts = singleOf(blocks.map(withoutRead), reader);
  // A lookup has no other.
  return owner.type !== 'resource' ? undefined : toStackValue(timeouts);
}

function lifecycleOf(owner: SourceBlock, reader: Reader): JsonObject {
  const [block, extra] = blocksOf(owner, 'lifecycle');
  if (extra) reader.fault(extra, 'there can be only one such block', 'lifecycle');
  if (!block) return {};
  const flags = ['prevent_destroy', 'create_before_destroy'];
  const settings = owner.type !== 'resource' ? [] : [...flags, 'ignore_changes', 'replace_triggered_by'];
  reader.allow(block, settings, CONDITIONS, 'lifecycle');
  const ignored = argumentOf(block, 'ignore_changes');
  const ignoresAll = ignored && ['all', '["*"]'].includes(bareText(ignored.value));
  return {
    ...bodyOf(block.attributes.flatMap(({ name, value }) => (flags.includes(name) ? [[name, value]] : []))),
    ignore_changes: ignoresAll ? 'all' : addressesIn(ignored, reader),
    replace_triggered_by: addressesIn(argumentOf(block, 'replace_triggered_by'), reader),
    ...Object.fromEntries(CONDITIONS.map((type) => [type, conditionsOf(block, type, reader)])),
  };
}

export function conditionsOf(owner: SourceBlock, type: string, reader: Reader): Json[] {
  const names = ['condition', 'error_message'];
  return blocksOf(owner, type).map((block) => {
    reader.allow(block, names, [], type);
    return bodyOf(names.map((name) => [name, reader.required(block, name) ?? { is: 'literal', value: null }]));
  });
}

export function addressesIn(argument: Argument | undefined, reader: Reader): string[] {
  if (!argument) return [];
  if (argument.value.is === 'list') return argument.value.items.map((item) => addressIn(item, argument, reader));
  reader.fault(argument, 'expected a list in brackets', argument.name);
  return [];
}

/** The text of a reference that is not evaluated. JSON has it in quotes, as Terraform once had. */
export function addressIn(written: Expression, argument: Argument, reader: Reader): string {
  const quoted = textOf(written);
  try {
    const expression = quoted === undefined ? written : parseExpression(quoted);
    if (['reference', 'bound', 'access'].includes(expression.is)) return printExpression(expression);
  } catch (error) {
    if (!(error instanceof ExpressionError)) throw error;
  }
  reader.fault(argument, 'expected a reference', argument.name);
  return '';
}
