// A hosted type as one more kind. The workflows know it only as they know any other.
import { mapAsync } from 'es-toolkit';
import { isKnown, type PlainMap } from '../../language/plain.js';
import { PROVIDER_ARGUMENT, traitsKey, WRITE_ONLY_ARGUMENT } from '../../model/hosted.js';
import { isObject, type JsonObject } from '../../model/json.js';
import { ANY_PATH } from '../../model/paths.js';
import type { Args } from '../../model/record.js';
import { OwnerTag } from '../../model/tags.js';
import type { Acted } from '../../model/work.js';
import { type Calls, harmless } from '../calls.js';
import { NOT_VISIBLE, ProblemError } from '../errors.js';
import type { Changing, Existing, Kind } from '../kind.js';
import type { Provider } from '../provider.js';
import type { Observation } from '../schema.js';
import { changesIn, planMember } from './changes.js';
import type { Connector } from './connection.js';
import { create, find } from './create.js';
import { failure, messageOf, PROVIDER_ERROR } from './faults.js';
import { Finder } from './finding.js';
import { handOver } from './handover.js';
import { keptIn, ownerTagsIn, Records } from './records.js';
import { refresh, refuseUntagged } from './refresh.js';
import { type HostedType, kindSchemaOf } from './schemas.js';
import { disown, locate, recover } from './takeover.js';
import { applyWithFile } from './upload.js';

/** Terraform's own parallelism. */
const LANES = 10;

export function hostedKind(hosted: HostedType, connector: Connector, provider: Provider<Calls>): Kind<Args, Calls> {
  const using = <T>(calls: Calls, args: PlainMap, work: (records: Records) => Promise<T>, once = false): Promise<T> =>
    connector.use(calls, hosted.release, placeIn(args), (connection) => work(new Records(hosted, connection)), once);
  const reading = <T>(calls: Calls, args: PlainMap, work: (records: Records) => Promise<T>): Promise<T> =>
    calls.read(() => using(calls, args, work));
  const update = async (calls: Calls, member: Changing<Args>): Promise<Acted> => {
    const { failure: message, isUnfinished } = keptIn(member.attributes);
    if (message !== undefined) throw new ProblemError('invalid', PROVIDER_ERROR, message);
    if (member.paths.length === 0 && !isUnfinished) return {};
    return using(calls, member.to, (records) => converge(records, member, member.to));
  };
  return {
    ...kindSchemaOf(hosted),
    provider,
    checkVacant:
      hosted.way.foundBy === 'identity'
        ? (calls, args) => reading(calls, args, (records) => new Finder(records).survey(args))
        : undefined,
    create: (calls, request) =>
      using(calls, request.args, (records) => create(records, request), hosted.way.foundBy === 'not at all'),
    find: (calls, attempt) => reading(calls, attempt.args, (records) => find(records, attempt)),
    plan: (calls, proposal) => reading(calls, proposal.asked, (records) => planMember(records, proposal)),
    async read(calls, members) {
      const observeOne = (member: Existing<Args>): Promise<Observation[]> =>
        reading(calls, member.args, (records) => observe(records, member));
      return (await mapAsync(members, observeOne, { concurrency: LANES })).flat();
    },
    locate: (calls, given, args, named) => reading(calls, args, (records) => locate(records, given, args, named)),
    recover: (calls, tags, args) => reading(calls, args, (records) => recover(records, tags, args)),
    disown: hosted.way.isTagged
      ? (calls, member, stackId) => using(calls, member.args, (records) => disown(records, member, stackId))
      : undefined,
    handOver: (calls, members, withState) =>
      reading(calls, members[0]?.args ?? {}, (records) => handOver(records, members, withState)),
    steps: [
      { name: 'update, with its write-only arguments', on: [WRITE_ONLY_ARGUMENT], act: update },
      { name: 'update', on: [ANY_PATH], onCreate: true, mayFollowCreate: true, act: update },
    ],
    remove: (calls, member) => using(calls, member.args, (records) => remove(records, member)),
  };
}

/** Stands for all the hosted types that are found again in one way, of which workflows are told before they meet any. */
export function patternKind(hosted: HostedType, connector: Connector, provider: Provider<Calls>): Kind<Args, Calls> {
  return { ...hostedKind(hosted, connector, provider), type: traitsKey(hosted.way), secret: [WRITE_ONLY_ARGUMENT] };
}

function placeIn({ [PROVIDER_ARGUMENT]: settings, region }: PlainMap): JsonObject {
  return {
    [PROVIDER_ARGUMENT]: isKnown(settings) ? settings : undefined,
    region: isKnown(region) ? region : undefined,
  };
}

async function observe(records: Records, member: Existing<Args>): Promise<Observation[]> {
  const { id, args } = member;
  const state = await refresh(records, member);
  // A service's "not found" can be lag, which the engine waits out.
  if (!state) return records.hosted.way.foundBy === 'nothing' ? [{ id, status: 'gone', args: {}, attributes: {} }] : [];
  const { failure: message, isUnfinished, tags } = keptIn(member.attributes);
  // The record goes on knowing which tags it should have.
  const expected = Object.keys(tags).length > 0 &&
    (isUnfinished || !(OwnerTag.attempt in ownerTagsIn(state))) && { tags };
  const attributes = records.attributesOf(state, args, { failure: message, isUnfinished, ...expected });
  return [
    {
      id,
      status: message === undefined ? 'ready' : 'failed',
      code: message && PROVIDER_ERROR,
      message,
      args: {},
      attributes,
    },
  ];
}

/** It reads first, as an update that failed or had no answer may have done any part of its work. */
async function converge(
  records: Records,
  member: Pick<Existing<Args>, 'id' | 'attributes'>,
  args: Args,
): Promise<Acted> {
  const { resources, connection } = records;
  const prior = await refresh(records, member);
  if (!prior) throw new ProblemError('not-found', NOT_VISIBLE, `its provider does not show ${member.id}`);
  refuseUntagged(records, member, prior);
  const tags = { ...ownerTagsIn(prior), ...keptIn(member.attributes).tags };
  const plan = await harmless(resources.plan(prior, records.configOf(args, tags)));
  if (plan.faults.length > 0) throw new ProblemError('invalid', CANNOT_UPDATE, messageOf(plan.faults));
  const { changed, forcing } = changesIn(plan);
  if (forcing.length > 0)
    throw new ProblemError('invalid', CANNOT_UPDATE, `only a replacement could change its ${forcing.join(', ')}`);
  if (changed.length === 0) return { attributes: records.attributesOf(prior, args) };
  const { state, faults } = await connection.change(() => applyWithFile(records, plan, args));
  if (!state || faults.length > 0) throw failure(faults);
  return { attributes: records.attributesOf(state, args) };
}

const CANNOT_UPDATE = 'CannotUpdate';

async function remove(records: Records, member: Existing<Args>): Promise<'gone'> {
  const { former, wasEqual } = member.notes ?? {};
  // It was a setting that its create had only changed, so to undo that is to change it back.
  if (member.isUndone && isObject(former)) {
    try {
      if (!wasEqual) await converge(records, member, former);
      return 'gone';
    } catch (error) {
      if (!(error instanceof ProblemError) || ![CANNOT_UPDATE, NOT_VISIBLE].includes(error.problem.code)) throw error;
    }
  }
  const prior = await refresh(records, member);
  if (prior && !member.isUndone) refuseUntagged(records, member, prior);
  const isNew = member.isUndone && records.hosted.way.foundBy !== 'nothing';
  // What has only just been made may not show yet, and a provider takes "not found" for done.
  const doomed =
    prior ?? (isNew && (await hasItsPlace(records, member)) ? await records.stateOf(member.attributes) : undefined);
  if (!doomed) return 'gone';
  const { faults } = await records.connection.change(() => records.resources.destroy(doomed));
  if (faults.length > 0 && (await refresh(records, member))) throw failure(faults);
  return 'gone';
}

async function hasItsPlace(records: Records, { attributes }: Existing<Args>): Promise<boolean> {
  return !(await harmless(records.stateOf(attributes).then((known) => records.resources.read(known)))).state;
}
