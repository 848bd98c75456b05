// Moves the provisioners of each resource into a block of their own, which has a member for each of the resource's.
import { accessed, callOf, type Expression, literal, mapChildren, reference } from '../../language/syntax/ast.js';
import { PROVISIONER_TYPE, provisionersOf } from '../../model/provisioning.js';
import { type Argument, addressOf, argumentOf, blocksOf, type SourceBlock } from './blocks.js';
import type { Entries } from './bodies.js';
import type { Draft } from './draft.js';
import { type Provisioner, readProvisioner } from './provisioner.js';

export function withProvisioners(blocks: SourceBlock[], draft: Draft): SourceBlock[] {
  const taken = new Set(blocks.map(addressOf));
  return blocks.flatMap((block) => {
    if (block.type !== 'resource') return [block];
    const reader = draft.reader(block);
    const [connection, extra] = blocksOf(block, 'connection');
    if (extra) reader.fault(extra, 'there can be only one such block', 'connection');
    const provisioners = blocksOf(block, 'provisioner').flatMap((written, at) => {
      const provisioner = readProvisioner(written, at + 1, connection, reader);
      if (!provisioner) draft.drop(written);
      return provisioner ?? [];
    });
    if (connection && !provisioners.some((provisioner) => provisioner.connection)) {
      draft.drop(connection);
      reader.notice(connection, 'dropped: no provisioner uses it', 'connection');
    }

    const owner = { ...block, blocks: block.blocks.filter(({ type }) => !/^(provisioner|connection)$/.test(type)) };
    const [first] = provisioners;
    if (!first) return [owner];
    const address = provisionersOf(addressOf(block));
    if (taken.has(address)) {
      reader.fault(first.block, `their block would be ${address}, which is taken: rename the resource`, 'provisioner');
      return [owner];
    }
    taken.add(address);
    const { source, at, end } = first.block;
    const member = memberOf(block);
    const attributes = [
      ...block.attributes.filter(({ name }) => name === 'count' || name === 'for_each'),
      ...argumentsOf(provisioners).map(([name, value]): Argument => {
        return { name, value: withSelf(value, member), source, at, end };
      }),
    ];
    const labels = [PROVISIONER_TYPE, address.slice(PROVISIONER_TYPE.length + 1)];
    return [owner, { type: 'resource', labels, attributes, blocks: [], source, at, end }];
  });
}

/** A deletion runs what the record has, and would go ahead without these. */
export function refuseInRemoved(removed: SourceBlock, draft: Draft): void {
  const message = 'a deletion runs those that the resource had at its last apply: put it there, and apply that first';
  for (const connection of blocksOf(removed, 'connection')) draft.drop(connection);
  for (const provisioner of blocksOf(removed, 'provisioner')) {
    draft.drop(provisioner);
    draft.reader(removed).fault(provisioner, message, 'provisioner');
  }
}

function argumentsOf(all: Provisioner[]): Entries {
  const byPosition = (some: Provisioner[], part: 'settings' | 'files' | 'connection' | 'credentials'): Expression[] => {
    const entries = some.flatMap(({ position, block, [part]: value }): [Expression, Expression][] =>
      value ? [[{ ...literal(String(position)), at: block.at }, value]] : [],
    );
    return entries.length > 0 ? [{ is: 'object', entries }] : [];
  };
  const atMoment = (when: Provisioner['when']): [string, Expression[]][] => {
    const some = all.filter((provisioner) => provisioner.when === when);
    return [
      [`on_${when}`, byPosition(some, 'settings')],
      [`${when}_files`, byPosition(some, 'files').map((files) => callOf('jsonencode', files))],
    ];
  };
  const parts: [string, Expression[]][] = [
    ['target', [accessed({ is: 'bound', name: 'self' }, [{ is: 'attribute', name: 'id' }])]],
    ...atMoment('create'),
    ...atMoment('destroy'),
    ['connections', byPosition(all, 'connection')],
    ['credentials', byPosition(all, 'credentials')],
    ['runs_locally', all.some(({ connection }) => !connection) ? [literal(true)] : []],
  ];
  return parts.flatMap(([name, [value]]): Entries => (value ? [[name, value]] : []));
}

function memberOf(owner: SourceBlock): Expression {
  const key = argumentOf(owner, 'count') ? 'count.index' : argumentOf(owner, 'for_each') && 'each.key';
  return accessed(reference(addressOf(owner)), key ? [{ is: 'index', key: reference(key) }] : []);
}

function withSelf(expression: Expression, member: Expression): Expression {
  const visit = (part: Expression): Expression => {
    if (part.is === 'for' && [part.keyName, part.valueName].includes('self'))
      return { ...part, collection: visit(part.collection) };
    if (part.is === 'bound' && part.name === 'self') return { ...member, at: part.at };
    const mapped = mapChildren(part, visit);
    // As one path it reads one attribute of one member, and not all that the block has.
    const isOfMember = part.is === 'access' && part.target.is === 'bound' && part.target.name === 'self';
    return isOfMember && mapped.is === 'access' && member.is === 'access'
      ? { ...member, path: [...member.path, ...mapped.path], at: part.at }
      : mapped;
  };
  return visit(expression);
}
