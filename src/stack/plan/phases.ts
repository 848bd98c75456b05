// The order of an apply: what cannot be undone runs as late as it can.
import { type Key, keysOf } from '../../model/keys.js';
import { pack } from '../../model/pack.js';
import { covers } from '../../model/paths.js';
import { type ApplyPhase, type Orders, sizeOf } from '../../model/plan.js';
import type { Block } from '../blocks.js';
import type { Resolved } from './collisions.js';
import type { Draft } from './draft.js';

const Stage = { reversible: 0, rolling: 1, afterClearing: 2 } as const;

/** @param blocks In dependency order. */
export function phasesOf(blocks: Block[], draftsOf: ReadonlyMap<string, Draft[]>, resolved: Resolved): ApplyPhase[] {
  const stages = new Map<string, number>();
  const planned = blocks.map((block) => {
    const { address, dependsOn } = block;
    const drafts = draftsOf.get(address) ?? [];
    const orders = ordersOf(block, drafts, resolved);
    const stage = Math.max(stageOf(block, drafts, orders, resolved), ...dependsOn.map((used) => stages.get(used) ?? 0));
    stages.set(address, stage);
    return { address, orders, stage, drafts };
  });
  const inStage = (wanted: number): ApplyPhase => converging(planned.filter(({ stage }) => stage === wanted));
  return [
    inStage(Stage.reversible),
    inStage(Stage.rolling),
    { remove: [...resolved.clear], reason: 'it was in the way of its replacement' },
    inStage(Stage.afterClearing),
    converging(planned.map(({ address, orders, drafts }) => ({ address, orders: lastingOrders(orders, drafts) }))),
  ];
}

function converging(blocks: { address: string; orders: Orders }[]): ApplyPhase {
  const busy = blocks.filter(({ orders }) => sizeOf(orders) > 0);
  return { converge: Object.fromEntries(busy.map(({ address, orders }) => [address, orders])) };
}

function stageOf({ kind, capacity }: Block, drafts: Draft[], orders: Orders, { waiting }: Resolved): number {
  if (drafts.some((draft) => waiting.has(draft))) return Stage.afterClearing;
  const hasBatches = kind.rolls && !capacity?.together && orders.replace.length > orders.rolloutSize;
  return hasBatches || orders.replaceInTurn.length > 0 ? Stage.rolling : Stage.reversible;
}

function ordersOf({ address, kind, rolloutSize }: Block, drafts: Draft[], resolved: Resolved): Orders {
  const keysWhere = (test: (draft: Draft) => boolean): Key[] => drafts.filter(test).map(({ key }) => key);
  const isCleared = ({ member }: Draft): boolean => member !== undefined && resolved.clear.has(member.id);
  return {
    create: keysWhere((draft) => draft.action === 'create' || (draft.action === 'replace' && isCleared(draft))),
    update: keysWhere(({ action }) => action === 'update'),
    replace: keysWhere((draft) => draft.action === 'replace' && !isCleared(draft)),
    replaceInTurn: keysWhere((draft) => resolved.inTurn.has(draft)),
    carried: pack(
      drafts.flatMap(({ key, action, member }) => {
        const observed = action === 'replace' && member && kind.carriesOver?.(member);
        return observed ? [{ key, observed }] : [];
      }),
    ),
    rolloutSize,
    count: keysOf(resolved.counts.get(address) ?? null).length,
    lasting: false,
  };
}

/** The updates that cannot be undone wait until all else has worked. */
function lastingOrders(orders: Orders, drafts: Draft[]): Orders {
  const isLasting = ({ kind, member, differences }: Draft): boolean =>
    member !== undefined &&
    differences.some(({ path, forcesReplacement }) => !forcesReplacement && covers(kind.irreversible, path));
  const update = drafts.filter(isLasting).map(({ key }) => key);
  return { ...orders, create: [], update, replace: [], replaceInTurn: [], lasting: true };
}
