import { uniq } from 'es-toolkit';
import { digestOf, readableNames } from '../language/arguments.js';
import type { Block } from '../language/blocks.js';
import { FUNCTIONS } from '../language/expression/functions.js';
import type { Use } from '../language/expression/template.js';
import { namesUsed } from '../language/references.js';
import { canonical, equal, type JsonObject, pick } from '../model/json.js';
import { groupBy } from '../model/lists.js';
import { pack } from '../model/pack.js';
import type { Schedule, ScheduledBlock, Source } from '../model/plan.js';
import { revisionOf, type Target } from '../model/record.js';
import { type Resolved, resolveCollisions } from './collisions.js';
import { refuseDataLoss } from './data-loss.js';
import type { Draft, PlanInput } from './draft.js';
import { checkFit } from './fit.js';
import { rememberLookups } from './lookup-memory.js';
import { phasesOf } from './phases.js';
import { refuseProtected } from './protection.js';
import { grouped, listChanges, listDrift, listSettings, listWarnings } from './summarise.js';
import type { Tracer } from './trace.js';

export interface ScheduleInput extends PlanInput {
  lookups: Record<string, JsonObject>;
  target: Target;
  /** What was submitted for `file()`. */
  files: Record<string, string>;
  /** What the submission takes up in a payload. */
  submissionBytes?: number;
}

export interface Scheduled {
  schedule: Schedule;
  drafts: Draft[];
  /** Set where something that cannot be undone comes before other work, to the creates and updates that may follow it. */
  late?: Draft[];
  /** The IDs that are deleted before what takes their place is made. */
  clear: ReadonlySet<string>;
  tracer: Tracer;
}

/**
 * Works out what an apply does, and in which order.
 *
 * @throws StackError
 */
export function scheduleApply(input: ScheduleInput, resolved: Resolved = resolveCollisions(input)): Scheduled {
  const { stack, record, lookups, target } = input;
  const { drafts, clear, tracer } = resolved;
  refuseDataLoss(input, resolved);
  refuseProtected(input, resolved);

  const draftsByBlock = groupBy(drafts, ({ address }) => address);
  const draftsOf = new Map(draftsByBlock.map((group) => [group[0].address, group]));
  const blocks = stack.blocks.map((block) => scheduleBlock(block, resolved, input));
  const { phases, late } = phasesOf(stack.blocks, draftsOf, resolved);

  const changes = listChanges(resolved);
  const settings = listSettings(input, resolved);
  // Sweeps remove strays at any time, which makes no plan stale.
  const strays = new Set(drafts.flatMap(({ member }) => (member?.stray ? [member.id] : [])));
  const approved = changes.filter(({ members }) => !members.some(({ id }) => id !== undefined && strays.has(id)));
  const refreshed = draftsByBlock.flatMap((group) => {
    const members = group.flatMap(({ member, recorded }) => (member && !equal(member, recorded) ? [member] : []));
    return members.length > 0 ? [[group[0].address, pack(members)]] : [];
  });
  const schedule: Schedule = {
    plan: {
      stack: stack.name,
      target,
      revision: revisionOf(record),
      lookups,
      changes: grouped(changes),
      drift: grouped(listDrift(resolved)),
      settings,
      warnings: [
        ...listWarnings(resolved),
        ...blocks.flatMap((block) => gangWarning(block, draftsOf.get(block.address) ?? [])),
      ],
      digest: digestOf(
        canonical([
          target,
          approved,
          settings,
          blocks.map(({ source, stackTags, capacity }) => [source, stackTags, capacity ?? null]),
        ]),
      ),
    },
    blocks,
    outputs: sourceOf(stack.outputs, resolved, input),
    lookups: drafts.some(({ kind }) => kind.holdsData) ? rememberLookups(stack, lookups) : undefined,
    phases,
    handedOver: drafts.flatMap(({ isHandedOver, member }) => (isHandedOver && member ? [member.id] : [])),
    refreshed: Object.fromEntries(refreshed),
    gone: resolved.gone.filter(({ isOver }) => isOver).map(({ member }) => member.id),
  };
  checkFit(schedule, drafts, input.submissionBytes ?? 0);
  return { schedule, drafts, late, clear, tracer };
}

function scheduleBlock(block: Block, resolved: Resolved, input: ScheduleInput): ScheduledBlock {
  const { address, dependsOn, timeouts, preventDestroy, capacity } = block;
  return {
    address,
    source: sourceOf(block, resolved, input),
    stackTags: input.stack.tags,
    count: resolved.counts.get(address) ?? null,
    dependsOn,
    timeouts,
    preventDestroy,
    capacity,
  };
}

function optionsStaying(drafts: Draft[]): number[] {
  return uniq(
    drafts.flatMap(({ action, member }) => (action === 'replace' || action === 'delete' ? [] : (member?.option ?? []))),
  );
}

function gangWarning({ address, capacity }: ScheduledBlock, drafts: Draft[]): string[] {
  if (!capacity?.together || optionsStaying(drafts).length <= 1) return [];
  return [`${address} has together: true, but the members that it already has run on several options, and stay there`];
}

function sourceOf(
  { templates, uses }: { templates: JsonObject; uses: Use[] },
  { counts }: Resolved,
  input: ScheduleInput,
): Source {
  const reads = namesUsed(uses, 'resource').map((address) => {
    const attributes = uses.flatMap((use) =>
      use.is === 'reference' && use.name === address
        ? (use.attribute ?? readableNames(input.stack.catalog.kindOf(address)))
        : [],
    );
    return [address, { attributes: uniq(attributes), count: counts.get(address) ?? null }];
  });
  return {
    templates,
    values: pick({ ...input.stack.variables, ...input.lookups }, namesUsed(uses, 'var', 'local', 'data')),
    files: pick(
      input.files,
      uses.flatMap((use) =>
        use.is === 'call' && FUNCTIONS[use.name]?.readsFile ? (use.text ?? Object.keys(input.files)) : [],
      ),
    ),
    reads: Object.fromEntries(reads),
  };
}
