import { withOption } from '../../model/capacity.js';
import { pick } from '../../model/json.js';
// The create protocol: record the intent, send it once, and act on whichever of three answers comes back.
import { membersAddress } from '../../model/keys.js';
import { overlay } from '../../model/paths.js';
import { mayPass, type Problem } from '../../model/problem.js';
import type { Intent } from '../../model/record.js';
import { keysThatFit } from '../../model/tags.js';
import type { Arrival } from '../../model/work.js';
import { keyOfSlot } from '../book.js';
import { pollDelay, retryDelay, type Waiter } from '../waiting.js';
import { lookForLateArrivals, noteRefused } from './late-arrivals.js';
import { disband } from './losses.js';
import { launchedInWave, moveOn, optionOf, roundOf, tally } from './options.js';
import { removeMembers } from './remove.js';
import type { BlockRun } from './run.js';
import type { Converge, Launch } from './task.js';

/** Makes the members of one launch, or as many as one round of its options gives before the run halts. */
export function make(run: BlockRun, job: Converge, launch: Launch): Promise<void> {
  return run.waiting(async (waiter) => {
    const restMs = (launch.restsUntil ?? 0) - Date.now();
    if (restMs > 0 && run.at.obstacle) await waiter.pause(restMs, run.at.obstacle);
    while (launch.keys.length > 0 && !run.isHalted) {
      const intent = openAttempt(run, launch) ?? (await recordIntent(run, job, launch, waiter));
      const problem = intent && (await send(run, job, launch, intent));
      if (!intent || !problem) continue;
      if (intent.unanswered > 0 && !mayRepeat(run, problem)) {
        // A refusal says nothing about an earlier sending that went unanswered. Only a lookup can.
        if (await lookFor(run, job, launch, intent)) continue;
        if (mayBeOwnHolder(run, launch, problem)) {
          launch.attempt = intent.attempt;
          run.noteObstacle(problem);
          continue;
        }
      }
      if (problem.kind === 'no-room' || problem.kind === 'not-offered') {
        if (await afterNoRoom(run, job, launch, problem, waiter)) return;
      } else if (problem.kind !== 'unknown' || launch.attempt) {
        await afterSetback(run, job, launch, intent, problem, waiter);
      }
    }
  });
}

/** When the run stops, an attempt that is still open is looked up and never repeated: a repeat could make it. */
export async function settle(run: BlockRun, job: Converge, launch: Launch): Promise<void> {
  const intent = openAttempt(run, launch);
  if (intent) await lookFor(run, job, launch, intent);
}

function openAttempt(run: BlockRun, launch: Launch): Intent | undefined {
  return run.book.intents.find(({ attempt }) => attempt === launch.attempt);
}

async function recordIntent(run: BlockRun, job: Converge, launch: Launch, waiter: Waiter): Promise<Intent | undefined> {
  const { site, traits } = run.task;
  const keys = keysThatFit(launch.keys);
  const round = roundOf(run, job, launch);
  const { option, least } = round[launch.turn] ?? round[0];
  const [companion] = job.block.capacity?.together ? launchedInWave(run) : [];
  const followed = pick(companion?.attributes ?? {}, option?.followed ?? []);
  const args = { ...withOption(run.queued.get(keys[0] ?? null)?.from ?? {}, option), ...followed };
  const intent: Intent = {
    attempt: `${job.attempts}${++run.at.attempts}`,
    keys,
    args,
    option: option?.number,
    least: least > 1 ? Math.min(least, keys.length) : undefined,
    sentAt: Date.now(),
    unanswered: 0,
  };
  if (traits.surveyed) {
    const survey = await waiter.persist(() =>
      run.ask('check that the place is free', (a) => a.checkPlaceIsFree(site, args, run.at.until)),
    );
    if (survey?.ok === false) await afterSetback(run, job, launch, intent, survey.problem, waiter);
    if (!survey?.ok || run.isHalted) return undefined;
    intent.notes = survey.value;
  }
  run.book.intents.push(intent);
  launch.attempt = intent.attempt;
  return intent;
}

/** Nothing interrupts this: whatever the call made is in the book when it returns. */
async function send(run: BlockRun, job: Converge, launch: Launch, intent: Intent): Promise<Problem | undefined> {
  const { site, traits } = run.task;
  const input = {
    owner: job.owner,
    intent,
    block: traits.hasSecrets ? job.block : undefined,
    createBy: run.at.until ?? 0,
  };
  intent.unanswered++;
  intent.sentAt = Date.now();
  const option = optionOf(run, intent);
  const summary = option
    ? `launch ${intent.keys.length} × ${option.label}`
    : `create ${membersAddress(site.address, intent.keys)}`;
  const answer = await run.ask(summary, (a) => a.sendCreate(site, input));

  if (answer.ok) {
    // Under a token, every sending is the same launch. Otherwise an earlier one could still land once this one is gone.
    intent.unanswered = traits.repeatGuard === 'token' ? 0 : intent.unanswered - 1;
    intent.found = intent.keys;
    adopt(run, job, launch, intent, answer.value);
  } else if (answer.problem.kind === 'unknown') {
    intent.cause = answer.problem.code;
    intent.sentAt = Date.now();
  } else {
    intent.unanswered--;
    const { code } = answer.problem;
    if (answer.problem.retryAfterMs === undefined && code !== 'DeadlinePassed') {
      run.book.refusals[code] = (run.book.refusals[code] ?? 0) + 1;
      tally(run, job, intent, answer.problem);
    }
  }
  if (intent.unanswered === 0) {
    run.book.close(intent);
    launch.attempt = undefined;
    const mayHaveBeenRefused = intent.cause !== undefined || (!answer.ok && answer.problem.kind === 'no-room');
    if (option?.leavesRequests && mayHaveBeenRefused) noteRefused(run, job, intent);
  }
  return answer.ok ? undefined : answer.problem;
}

function mayRepeat(run: BlockRun, problem: Problem): boolean {
  return run.task.traits.repeatGuard !== 'nothing' && mayPass(problem);
}

/** EC2 says that the place is taken, and shows nothing of ours. For as long as reads can lag, that proves nothing. */
function mayBeOwnHolder(run: BlockRun, launch: Launch, { kind }: Problem): boolean {
  if (kind !== 'conflict') return false;
  launch.doubtfulSince ??= Date.now();
  return Date.now() < launch.doubtfulSince + run.profile.consistencyMs;
}

function adopt(run: BlockRun, job: Converge, launch: Launch, intent: Intent, arrivals: Arrival[]): void {
  const { args, notes } = intent;
  const option = job.block.capacity && intent.option;
  for (const { id, slot, attributes = {} } of arrivals) {
    const key = keyOfSlot(intent, slot);
    const transition = run.queued.get(key);
    const member = { key, id, madeAt: Date.now(), args, attributes, notes, option };
    if (!transition) {
      run.book.add({ ...member, stray: 'it is a twin of another member' });
      continue;
    }
    const { paths, observed } = transition;
    const to = withOption(transition.to, optionOf(run, intent));
    run.book.add({ ...member, unfinished: { fresh: true, paths, toward: overlay({}, to, paths), observed } });
    run.queued.delete(key);
    run.moving.set(id, { ...transition, from: args, to, id, step: 0 });
  }
  tally(run, job, intent, arrivals.length);
  launch.keys = launch.keys.filter((key) => run.queued.has(key));
  launch.attempt = undefined;
  launch.tries = 0;
  launch.notOffered = 0;
  launch.doubtfulSince = undefined;
  if (arrivals.length < intent.keys.length) moveOn(run, job, launch);
}

/**
 * Looks for what an unanswered attempt made, over the whole window if need be, as reads lag and a request can arrive
 * late. A cancel does not cut this short. If nothing shows, the intent stays open for the sweeps.
 */
function lookFor(run: BlockRun, job: Converge, launch: Launch, intent: Intent): Promise<boolean> {
  const { site, traits } = run.task;
  const since = Date.now();
  const wait = { code: intent.cause ?? 'NoAnswer', message: 'looking for what an unanswered call may have made' };
  const look = async (waiter: Waiter): Promise<boolean> => {
    let found: Arrival[] = [];
    for (;;) {
      const answer = await run.ask(`look for ${membersAddress(site.address, intent.keys)}`, (a) =>
        a.findCreated(site, intent),
      );
      const seen = answer.ok ? answer.value.filter(({ id }) => !run.book.members.has(id)) : [];
      if (seen.length > found.length) found = seen;
      const left = since + run.profile.lookupWindowMs - Date.now();
      if (found.length >= intent.keys.length || left <= 0) break;
      await waiter.pause(Math.min(left, 2 * pollDelay(run.profile, since)), wait);
    }
    launch.attempt = undefined;
    run.book.account(intent, found, traits.repeatGuard);
    if (found.length > 0) adopt(run, job, launch, intent, found);
    if (optionOf(run, intent)?.leavesRequests && !run.book.intents.includes(intent)) noteRefused(run, job, intent);
    return found.length > 0;
  };
  return run.waiting(look, () => false);
}

/** Moves on to the next option, or waits if that was the last. Returns whether the round is over. */
async function afterNoRoom(
  run: BlockRun,
  job: Converge,
  launch: Launch,
  problem: Problem,
  waiter: Waiter,
): Promise<boolean> {
  launch.notOffered = problem.kind === 'not-offered' ? launch.notOffered + 1 : 0;
  if (launch.notOffered >= roundOf(run, job, launch).length) run.fail(problem);
  run.noteObstacle(problem);
  if (!moveOn(run, job, launch)) return false;
  run.at.hasWaited = true;
  disband(run, job, launch);
  await waiter.pause(retryDelay(run.profile, launch.tries++, problem), problem);
  return true;
}

/** Waits before the next try, or fails the block where waiting cannot help. */
async function afterSetback(
  run: BlockRun,
  job: Converge,
  launch: Launch,
  intent: Intent,
  problem: Problem,
  waiter: Waiter,
): Promise<void> {
  const { profile, book } = run;
  const earlier = book.intents.filter(({ attempt }) => !attempt.startsWith(job.attempts));
  const mayBeOurs = problem.kind === 'conflict' && (job.followsClearing || earlier.length + book.strays.length > 0);
  const patienceMs = mayBeOurs
    ? profile.lookupWindowMs
    : run.mayBeLag(problem, intent.args)
      ? profile.consistencyMs
      : 0;
  if (!mayPass(problem)) {
    launch.doubtfulSince ??= Date.now();
    if (Date.now() >= launch.doubtfulSince + patienceMs) return run.fail(problem);
  }
  run.noteObstacle(problem);
  if (mayBeOurs) await clearLateArrivals(run, earlier);
  await waiter.pause(retryDelay(profile, launch.tries++, problem), problem);
}

/** What is in the way may be ours: a create that an earlier operation gave up on, and that has landed since. */
async function clearLateArrivals(run: BlockRun, intents: Intent[]): Promise<void> {
  await lookForLateArrivals(run, intents);
  await removeMembers(
    run,
    run.book.strays.map(({ id }) => id),
    'it was in the way',
    () => run.isHalted,
  );
}
