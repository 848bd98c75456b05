// From the blocks of one folder to the sections of its document.
import { REQUIRED } from '../../language/document.js';
import { toStackValue } from '../../language/syntax/print.js';
import type { Json, JsonObject } from '../../model/json.js';
import {
  addressOf,
  argumentOf,
  argumentsIn,
  bareText,
  blocksOf,
  conceal,
  type Place,
  type SourceBlock,
} from './blocks.js';
import type { Draft, Reader } from './draft.js';
import { refuseInRemoved, withProvisioners } from './provisioners.js';
import { addModuleCall, addResource, addressesIn, addressIn, compact, conditionsOf } from './resources.js';

type Add = (block: SourceBlock, draft: Draft, reader: Reader) => void;

const ADDERS = new Map<string, Add>([
  ['resource', (block, draft) => addResource(block, draft)],
  ['data', (block, draft) => addResource(block, draft)],
  ['ephemeral', (block, draft) => addResource(block, draft)],
  ['module', addModuleCall],
  ['variable', addVariable],
  ['local', (block, draft) => draft.set('locals', block.labels.join(), valueIn(block, 'value') ?? null, block)],
  ['output', addOutput],
  ['check', addCheck],
  ['moved', addMoved],
  ['removed', addRemoved],
  ['import', addImport],
  ['terraform', dropSettings],
]);

/** Providers are read by themselves, as which one counts depends on all the other blocks. */
export function addBlocks(blocks: SourceBlock[], draft: Draft): void {
  for (const block of withProvisioners(blocks, draft)) {
    const [add, reader] = [ADDERS.get(block.type), draft.reader(block)];
    if (add) add(block, draft, reader);
    else if (block.type !== 'provider') {
      draft.drop(block);
      reader.unsupported(block, `${block.type} blocks are not supported`);
    }
  }
}

function valueIn(block: SourceBlock, name: string): Json | undefined {
  const argument = argumentOf(block, name);
  return argument && toStackValue(argument.value);
}

function addVariable(block: SourceBlock, draft: Draft, reader: Reader): void {
  const settings = ['type', 'default', 'description', 'nullable', 'sensitive', 'ephemeral', 'const', 'deprecated'];
  reader.allow(block, settings, ['validation']);
  const value = reader.constant(block, 'default');
  if (value === REQUIRED)
    reader.fault(block, `cannot be the text ${REQUIRED}, which says that there is none`, 'default');
  draft.set('variables', block.labels.join(), value === undefined ? REQUIRED : value, block);
  constrain(block, draft, reader, {
    nullable: reader.flag(block, 'nullable'),
    validation: conditionsOf(block, 'validation', reader),
  });
}

function addOutput(block: SourceBlock, draft: Draft, reader: Reader): void {
  const settings = ['value', 'type', 'description', 'sensitive', 'ephemeral', 'depends_on', 'deprecated'];
  reader.allow(block, settings, ['precondition']);
  const value = reader.required(block, 'value');
  draft.set('outputs', block.labels.join(), value ? toStackValue(value) : null, block);
  constrain(block, draft, reader, {
    depends_on: addressesIn(argumentOf(block, 'depends_on'), reader),
    validation: conditionsOf(block, 'precondition', reader),
  });
}

function constrain(block: SourceBlock, draft: Draft, reader: Reader, others: JsonObject): void {
  const type = argumentOf(block, 'type');
  const [sensitive, ephemeral] = ['sensitive', 'ephemeral'].map((name) => reader.flag(block, name) || undefined);
  // An override can have put its default in another file.
  if (sensitive || ephemeral) [block, ...argumentsIn(block)].forEach(conceal);
  const constraint = compact({ type: type && bareText(type.value), sensitive, ephemeral, ...others });
  if (Object.keys(constraint).length > 0) draft.set('constraints', addressOf(block), constraint, block);
}

function addCheck(block: SourceBlock, draft: Draft, reader: Reader): void {
  reader.allow(block, [], ['assert', 'data']);
  const lookups = blocksOf(block, 'data');
  for (const lookup of lookups) addResource(lookup, draft, true);
  draft.set('checks', block.labels.join(), conditionsOf(block, 'assert', reader), block);
}

function requiredAddress(block: SourceBlock, name: string, reader: Reader): string {
  const [value, argument] = [reader.required(block, name), argumentOf(block, name)];
  return value && argument ? addressIn(value, argument, reader) : '';
}

function addMoved(block: SourceBlock, draft: Draft, reader: Reader): void {
  reader.allow(block, ['from', 'to']);
  draft.append(
    'moved',
    { from: requiredAddress(block, 'from', reader), to: requiredAddress(block, 'to', reader) },
    block,
  );
}

function addRemoved(block: SourceBlock, draft: Draft, reader: Reader): void {
  reader.allow(block, ['from'], ['lifecycle', 'provisioner', 'connection']);
  refuseInRemoved(block, draft);
  const lifecycles = blocksOf(block, 'lifecycle');
  for (const lifecycle of lifecycles) reader.allow(lifecycle, ['destroy'], [], 'lifecycle');
  const destroy = lifecycles.every((lifecycle) => reader.flag(lifecycle, 'destroy') ?? true);
  draft.append('removed', { from: requiredAddress(block, 'from', reader), destroy }, block);
}

function addImport(block: SourceBlock, draft: Draft, reader: Reader): void {
  if (draft.module) {
    reader.fault(block, 'only the root module can have an import block');
    return;
  }
  reader.allow(block, ['to', 'id', 'for_each', 'provider']);
  const id = reader.required(block, 'id');
  const to = requiredAddress(block, 'to', reader);
  const each = valueIn(block, 'for_each');
  draft.append(
    'imports',
    { to, id: id ? toStackValue(id) : null, ...(each !== undefined && { for_each: each }) },
    block,
  );
}

function dropSettings(block: SourceBlock, draft: Draft, reader: Reader): void {
  draft.drop(block);
  // Terraform itself heeds no module's backend.
  if (draft.module) return;
  const note = (place: Place, name: string): void => {
    if (!/^required_|^provider_meta$/.test(name)) reader.notice(place, 'dropped: it is a setting of Terraform', name);
  };
  for (const argument of block.attributes) note(argument, argument.name);
  for (const nested of block.blocks) note(nested, nested.type);
}
