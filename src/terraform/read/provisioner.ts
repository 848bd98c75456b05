// One `provisioner` block, with the connection that it uses, as parts of the arguments of `holdfast_provisioner`.
import { partition } from 'es-toolkit';
import { didYouMean } from '../../language/suggest.js';
import { callOf, type Expression, literal, objectOf } from '../../language/syntax/ast.js';
import { own } from '../../model/json.js';
import { type Argument, argumentOf, bareText, blocksOf, type SourceBlock } from './blocks.js';
import type { Reader } from './draft.js';
import { asMap } from './spellings.js';

export interface Provisioner {
  block: SourceBlock;
  /** Among those of its resource, from 1. */
  position: number;
  when: 'create' | 'destroy';
  settings: Expression;
  /** A list, with the contents of each path that it names. */
  files?: Expression;
  /** Unset for `local-exec`. */
  connection?: Expression;
  credentials?: Expression;
}

/** By type, the arguments of which it needs exactly one, and its others. */
const TYPES: Record<string, { oneOf: string[]; others: string[] }> = {
  'remote-exec': { oneOf: ['inline', 'script', 'scripts'], others: [] },
  file: { oneOf: ['source', 'content'], others: ['destination'] },
  'local-exec': { oneOf: ['command'], others: ['interpreter', 'working_dir', 'environment', 'quiet'] },
};

const CREDENTIAL = /^(bastion_)?(password|private_key|certificate)$|^proxy_user_password$/;

/** Only WinRM reads the first four. The others choose among the keys of an agent, and a worker lends none. */
const INERT = ['https', 'insecure', 'use_ntlm', 'cacert', 'agent', 'agent_identity'];

/** Undefined where it has a fault. */
export function readProvisioner(
  written: SourceBlock,
  position: number,
  inherited: SourceBlock | undefined,
  reader: Reader,
): Provisioner | undefined {
  const refuse = (message: string): undefined => {
    const when = argumentOf(written, 'when');
    // A partial conversion leaves out what is unsupported, and a deletion must not go ahead without this one.
    if (when && bareText(when.value) === 'destroy') reader.fault(written, message, 'provisioner');
    else reader.unsupported(written, message, 'provisioner');
  };
  const [type = '', extraLabel] = written.labels;
  const takes = extraLabel === undefined ? own(TYPES, type) : undefined;
  if (!takes)
    return refuse(`expected one label: file, local-exec or remote-exec${didYouMean(type, Object.keys(TYPES))}`);

  // Before Terraform 0.12, a map could be written as a block.
  const [maps, blocks] = partition(written.blocks, (nested) => nested.type === 'environment');
  const block = { ...written, attributes: [...written.attributes, ...maps.map(asMap)], blocks };
  const names = [...takes.oneOf, ...takes.others];
  reader.allow(block, [...names, 'when', 'on_failure'], ['connection'], 'provisioner');
  if (!takes.oneOf.some((name) => argumentOf(block, name))) return refuse(`${type} needs ${takes.oneOf.join(' or ')}`);

  const given = block.attributes.filter(({ name }) => names.includes(name));
  const continues = keyword(block, 'on_failure', ['fail', 'continue'], reader) === 'continue';
  const provisioner: Provisioner = {
    block,
    position,
    when: keyword(block, 'when', ['create', 'destroy'], reader),
    settings: objectOf([
      [type.replace('-', '_'), mapOf(given)],
      ['continues', literal(continues)],
    ]),
    files: filesOf(given),
  };
  if (type === 'local-exec') return provisioner;

  const [connection, extra] = blocksOf(block, 'connection');
  if (extra) reader.fault(extra, 'there can be only one such block', 'provisioner', 'connection');
  if (!connection && !inherited) return refuse(`${type} needs a connection block, here or in its resource`);
  return { ...provisioner, ...merged([inherited ?? [], connection ?? []].flat(), reader) };
}

function keyword<T extends string>(block: SourceBlock, name: string, choices: [T, T], reader: Reader): T {
  const argument = argumentOf(block, name);
  const chosen = argument && choices.find((choice) => choice === bareText(argument.value));
  if (argument && !chosen) reader.fault(argument, `expected ${choices.join(' or ')}`, 'provisioner', name);
  return chosen ?? choices[0];
}

function mapOf(given: Argument[]): Expression {
  return { is: 'object', entries: given.map(({ name, value, at }) => [{ ...literal(name), at }, value]) };
}

/** A worker reads no disk for a stack, so the client collects these as it does whatever `file()` reads. */
function filesOf(given: Argument[]): Expression | undefined {
  const contentsOf = (path: Expression): Expression => ({ ...callOf('holdfast::contents', path), at: path.at });
  const lists = given.flatMap(({ name, value }): Expression[] => {
    if (name === 'source' || name === 'script') return [{ is: 'list', items: [contentsOf(value)] }];
    if (name !== 'scripts') return [];
    if (value.is === 'list') return [{ is: 'list', items: value.items.map(contentsOf) }];
    const collection = callOf('flatten', { is: 'list', items: [value] });
    return [{ is: 'for', valueName: 'script', collection, value: contentsOf({ is: 'bound', name: 'script' }) }];
  });
  return lists.length > 1 ? callOf('concat', ...lists) : lists[0];
}

/** The provisioner's own arguments take the place of its resource's, one by one. */
function merged(connections: SourceBlock[], reader: Reader): Pick<Provisioner, 'connection' | 'credentials'> {
  for (const nested of connections.flatMap(({ blocks }) => blocks))
    reader.fault(nested, 'a connection takes no such block', 'connection', nested.type);
  const byName = new Map(connections.flatMap(({ attributes }) => attributes).map((one) => [one.name, one]));
  const used = [...byName.values()].filter(({ name }) => !INERT.includes(name));
  const [secret, plain] = partition(used, ({ name }) => CREDENTIAL.test(name));
  return {
    connection: mapOf(plain),
    credentials: mapOf(secret.map((argument) => ({ ...argument, value: callOf('sensitive', argument.value) }))),
  };
}
