// The plan of one block, made again when its turn comes and every value is known.
import { type Key, memberAddress } from '../../model/keys.js';
import { chunks } from '../../model/lists.js';
import { pack, unpack } from '../../model/pack.js';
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
 * @param members Those that `orders` says to update or replace.
 * @throws StackError
 */
export function planWaves(maker: Maker, block: BoundBlock, orders: Orders, members: Member[]): Work {
  const { kind } = maker;
  const argsFor = boundArguments(kind, block);
  const carried = new Map(unpack(orders.carried).map(({ key, observed }) => [key, observed]));
  const transitions: Transition[] = [];
  const idle: Wave = { removeFirst: [], launches: [], updates: [], removeAfter: [] };

  const launching = (keys: Key[]): Key[][] =>
    planLaunches(
      kind,
      keys.map((key) => ({ key, args: argsFor(key) })),
    ).map(({ members: launched, args }) => {
      const from = maker.asCreated?.(args) ?? args;
      for (const { key, args: to } of launched) {
        transitions.push({
          key,
          fresh: true,
          from,
          to,
          paths: differingPaths(from, to),
          observed: carried.get(key) ?? {},
        });
      }
      return launched.map(({ key }) => key);
    });

  const inTurn = new Set(orders.replaceInTurn);
  const toReplace = new Set(orders.replace);
  const quiet: Key[] = [];
  const disruptive: Key[] = [];
  for (const recorded of members.filter(({ key }) => !inTurn.has(key))) {
    const desired = { args: argsFor(recorded.key), unknown: [] };
    const { member } = refresh(kind, recorded, undefined, desired);
    const differences = compare(kind, member, desired);
    const forced = differences.find(({ forcesReplacement }) => forcesReplacement);
    if (forced && toReplace.has(member.key)) continue;
    if (forced) {
      const message = 'its value turns out to need a replacement, which the plan did not show; apply again to see it';
      throw StackError.at([memberAddress(block.address, member.key), forced.path], message);
    }
    // The plan had to assume that an unknown value would differ. Where it does not, a new one would only collide.
    toReplace.delete(member.key);
    const paths = differences
      .map(({ path }) => path)
      .filter((path) => orders.lasting || !covers(kind.irreversible, path));
    if (paths.length === 0 && !member.unfinished?.fresh) continue;
    transitions.push(updateOf(member, desired.args, paths));
    const hasDowntime = kind.updateEffects?.(paths, member).effects.includes('downtime');
    (kind.rolls && hasDowntime ? disruptive : quiet).push(member.key);
  }

  const replacements = chunks([...toReplace], kind.rolls ? orders.rolloutSize : Math.max(1, toReplace.size));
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

function updateOf({ key, id, args: from, unfinished }: Member, args: Args, paths: string[]): Transition {
  const { fresh = false, observed = {} } = unfinished ?? {};
  return { key, id, fresh, from, to: overlay(from, args, paths), paths, observed };
}
