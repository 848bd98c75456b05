import { log } from '@temporalio/activity';
import { type JsonObject, pick } from '../model/json.js';
import type { Args, Intent } from '../model/record.js';
import { ownerTags } from '../model/tags.js';
import type { Arrival, BoundBlock, Owner } from '../model/work.js';
import { boundArguments } from '../stack/plan/bound.js';
import { naming, problemOf } from './answering.js';
import type { Ec2 } from './aws/ec2.js';
import { ProblemError } from './aws/errors.js';
import { tagList } from './aws/filters.js';
import type { Attempt, CreateRequest, Found } from './driver.js';
import { driverOf } from './drivers/index.js';

export interface CreateInput {
  owner: Owner;
  intent: Intent;
  /** Given where the kind has secret arguments, which an intent holds only as digests. */
  block?: BoundBlock;
  createBy: number;
}

function attemptOf(address: string, { attempt, args, notes = {} }: Intent): Attempt<Args> {
  return { key: attempt, address, args, notes };
}

export async function survey(ec2: Ec2, address: string, args: Args): Promise<JsonObject> {
  return (await driverOf(address).survey?.(ec2, args)) ?? {};
}

/** Sends one create. It fails as `unknown` exactly when that call may have taken effect. */
export async function create(
  session: Ec2,
  address: string,
  { owner, intent, block, createBy }: CreateInput,
): Promise<Arrival[]> {
  const driver = driverOf(address);
  const secrets =
    block && pick(boundArguments(driver.kind, block, true)(intent.keys[0] ?? null).args, driver.kind.secret ?? []);
  const ours = ownerTags(owner, address, intent.attempt, intent.keys);
  const request: CreateRequest<Args> = {
    ...attemptOf(address, intent),
    args: { ...intent.args, ...secrets },
    count: intent.keys.length,
    least: intent.least ?? 1,
    tagged: (ResourceType, tags) => ({ ResourceType, Tags: tagList({ ...tags, ...ours }) }),
  };

  const ec2 = session.fork(createBy);
  try {
    const made = await driver.create(ec2, request);
    log.info('Created', { ids: made.map(({ id }) => id), attemptKey: intent.attempt });
    return made.map(({ id, slot, attributes }, at) => ({ id, slot: slot ?? at, attributes }));
  } catch (error) {
    const met = problemOf(error);
    const kind = ec2.changedSomething
      ? 'unknown'
      : met.kind === 'unknown'
        ? 'passing'
        : met.kind === 'in-use'
          ? 'conflict'
          : met.kind;
    const { code, message } =
      kind === 'conflict' ? await naming(met, 'held by', driver.rivals?.(session, intent.args)) : met;
    throw new ProblemError(kind, code, message, met.retryAfterMs);
  }
}

export async function find(ec2: Ec2, address: string, intent: Intent): Promise<Arrival[]> {
  const found = await driverOf(address).find(ec2, attemptOf(address, intent));
  return found.map(arrivalOf);
}

/** For an intent that has been given up on: keeps anything more from coming of it, and finds all that has. */
export async function callOff(ec2: Ec2, address: string, intent: Intent): Promise<Arrival[]> {
  const attempts = (intent.refused ?? [intent]).map(({ attempt }) => attemptOf(address, { ...intent, attempt }));
  const [made, byProducts = []] = await Promise.all([
    intent.refused ? [] : find(ec2, address, intent),
    driverOf(address).withdraw?.(ec2, attempts),
  ]);
  const others = byProducts.filter(({ id }) => !made.some((arrival) => arrival.id === id));
  return [...made, ...others.map((found) => ({ ...arrivalOf(found), isByProduct: true }))];
}

function arrivalOf({ id, slot = 0, status, attributes }: Found): Arrival {
  return { id, slot, gone: status === 'gone', attributes };
}
