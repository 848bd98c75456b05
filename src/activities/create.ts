import { log } from '@temporalio/activity';
import type { Calls } from '../kinds/calls.js';
import { ProblemError } from '../kinds/errors.js';
import type { Attempt, CreateRequest, Found, Kind, Made } from '../kinds/kind.js';
import { withhold } from '../kinds/redaction.js';
import { pick } from '../model/json.js';
import type { Problem } from '../model/problem.js';
import type { Args, Intent } from '../model/record.js';
import { ownerTags } from '../model/tags.js';
import type { Arrival, Created, CreateInput } from '../model/work.js';
import type { Reveal } from '../planner/bound.js';
import { naming, problemOf } from './problems.js';
import { takeQuickSteps } from './steps.js';

function attemptOf(address: string, { attempt, args, notes = {} }: Intent): Attempt<Args> {
  return { key: attempt, address, args, notes };
}

/** Sends one create. It fails as `unknown` exactly when that call may have taken effect. */
export async function create(
  kind: Kind,
  shared: Calls,
  address: string,
  input: CreateInput,
  reveal?: Reveal,
): Promise<Created> {
  const { owner, intent, createBy, transition } = input;
  const revealed = await reveal?.(intent.keys[0] ?? null);
  if (revealed) withhold([revealed], kind.secret);
  const request: CreateRequest<Args> = {
    ...attemptOf(address, intent),
    args: { ...intent.args, ...pick(revealed ?? {}, kind.secret ?? []) },
    count: intent.keys.length,
    least: intent.least ?? 1,
    ownerTags: ownerTags(owner, address, intent.attempt, intent.keys),
    isRepeat: intent.unanswered > 1,
  };
  const calls = shared.fork({ createBy });
  const client = await calls.clientOf(kind);
  let made: Made[];
  try {
    made = await kind.create(client, request);
  } catch (error) {
    const { kind: met, code, message, ...more } = await explain(kind, shared, intent, problemOf(error));
    throw new ProblemError(calls.hasChanged ? 'unknown' : met, code, message, more);
  }
  log.info('Created', { ids: made.map(({ id }) => id), attemptKey: intent.attempt });

  const arrivals = made.map(({ id, slot, attributes }, at) => ({ id, slot: slot ?? at, attributes }));
  const subject = transition &&
    made[0] && { ...transition, id: made[0].id, attributes: made[0].attributes ?? {}, notes: intent.notes };
  return { arrivals, steps: subject ? await takeQuickSteps(kind, calls, subject) : [] };
}

async function explain(kind: Kind, calls: Calls, { args }: Intent, met: Problem): Promise<Problem> {
  if (met.kind !== 'conflict' && met.kind !== 'in-use') return met;
  return naming({ ...met, kind: 'conflict' }, 'held by', async () => kind.rivals?.(await calls.clientOf(kind), args));
}

export async function find(kind: Kind, calls: Calls, address: string, intent: Intent): Promise<Arrival[]> {
  return (await kind.find(await calls.clientOf(kind), attemptOf(address, intent))).map(arrivalOf);
}

/** For an intent that has been given up on: keeps anything more from coming of it, and finds all that has. */
export async function callOff(kind: Kind, calls: Calls, address: string, intent: Intent): Promise<Arrival[]> {
  const attempts = (intent.refused ?? [intent]).map(({ attempt }) => attemptOf(address, { ...intent, attempt }));
  const client = await calls.clientOf(kind);
  const [made, byProducts = []] = await Promise.all([
    intent.refused ? [] : find(kind, calls, address, intent),
    kind.withdraw?.(client, attempts),
  ]);
  const others = byProducts.filter(({ id }) => !made.some((arrival) => arrival.id === id));
  return [...made, ...others.map((found) => ({ ...arrivalOf(found), isByProduct: true }))];
}

function arrivalOf({ id, slot = 0, status, attributes }: Found): Arrival {
  return { id, slot, gone: status === 'gone', attributes };
}
