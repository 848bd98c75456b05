// The plan of one block, made again when its turn comes and every value is known.
import { type Key, memberAddress } from '../../model/keys.js';
import { chunks } from '../../model/lists.js';
import { pack } from '../../model/pack.js';
import { covers, differingPaths, overlay } from '../../model/paths.js';
import type { Args, Member } from '../../model/record.js';
import type { BoundBlock, Orders, Transition, Wave, Work } from '../../model/work.js';
import type { Kind } from '../../resources/kind.js';
import { argumentsOf } from '../arguments.js';
import { StackError } from '../issues.js';
import { scopeOf } from '../scope.js';
import { compare } from './compare.js';
import { planLaunches } from './launches.js';
import { refresh } from './refresh.js';

interface Maker {
  kind: Kind;
  asCreated?(args: Args): Args;
}

export function boundArguments(kind: Kind, block: BoundBlock, revealSecrets = false): (key: Key) => Args {
  const { address, source, resources, stackTags } = block;
  const scope = scopeOf({ ...source.values, ...resources }, source.files);
  const desiredFor = argumentsOf({
    kind,
    path: ['resources', address],
    templates: source.templates,
    scope,
    stackTags,
    revealSecrets,
  });
  return (key) => desiredFor(key).args;
}

/**
 * @param updated The members that `orders` says to update.
 * @throws StackError
 */
export function planWaves(maker: Maker, block: BoundBlock, orders: Orders, updated: Member[]): Work {
  const { kind } = maker;
  const argsFor = boundArguments(kind, block);
  const transitions: Transition[] = [];
  const idle: Wave = { removeFirst: [], launches: [], updates: [], removeAfter: [] };

  const launching = (keys: Key[]): Key[][] =>
    planLaunches(
      kind,
      keys.map((key) => ({ key, args: argsFor(key) })),
    ).map(({ members, args }) => {
      const from = maker.asCreated?.(args) ?? args;
      for (const { key, args: to } of members) {
        transitions.push({ key, fresh: true, from, to, paths: differingPaths(from, to), observed: {} });
      }
      return members.map(({ key }) => key);
    });

  const quiet: Key[] = [];
  const disruptive: Key[] = [];
  for (const member of updated) {
    const transition = updateOf(kind, block.address, member, argsFor(member.key), orders.lasting);
    if (transition.paths.length === 0 && !transition.fresh) continue;
    transitions.push(transition);
    const hasDowntime = kind.updateEffects?.(transition.paths, member).effects.includes('downtime');
    (kind.rolls && hasDowntime ? disruptive : quiet).push(member.key);
  }

  const inTurn = new Set(orders.replaceInTurn);
  const replacements = chunks(orders.replace, kind.rolls ? orders.rolloutSize : Math.max(1, orders.replace.length));
  const waves: Wave[] = [
    { ...idle, launches: launching(orders.create) },
    ...[quiet, ...chunks(disruptive, orders.rolloutSize)].map((updates) => ({ ...idle, updates })),
    ...replacements.map((keys, at) => ({
      ...idle,
      removeFirst: keys.filter((key) => inTurn.has(key)),
      launches: launching(keys),
      // The last batch's old resources wait for the end of the operation, so that it can still go back.
      removeAfter: at < replacements.length - 1 ? keys.filter((key) => !inTurn.has(key)) : [],
    })),
  ];
  return {
    waves: waves.filter(({ launches, updates }) => launches.length + updates.length > 0),
    transitions: pack(transitions),
  };
}

function updateOf(kind: Kind, address: string, recorded: Member, args: Args, lasting: boolean): Transition {
  const desired = { args, unknown: [] };
  const { member } = refresh(kind, recorded, undefined, desired);
  const differences = compare(kind, member, desired);
  const forced = differences.find(({ forcesReplacement }) => forcesReplacement);
  if (forced) {
    const message = `its value turns out to need a replacement, which the plan did not show; apply again to see it`;
    throw StackError.at([memberAddress(address, member.key), forced.path], message);
  }
  const paths = differences.map(({ path }) => path).filter((path) => lasting || !covers(kind.irreversible, path));
  const { fresh = false, observed = {} } = member.unfinished ?? {};
  return {
    key: member.key,
    id: member.id,
    fresh,
    from: member.args,
    to: overlay(member.args, args, paths),
    paths,
    observed,
  };
}
