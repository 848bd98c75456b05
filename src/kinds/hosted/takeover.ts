// How a hosted resource comes into a record without being made, and leaves it without being deleted.
import { HOST_ATTRIBUTE } from '../../model/hosted.js';
import { canonical, isObject } from '../../model/json.js';
import type { Args } from '../../model/record.js';
import { OwnerTag } from '../../model/tags.js';
import type { Existing, Located, Named } from '../kind.js';
import type { Tags } from '../provider.js';
import { saysAbsent } from './aws/errors.js';
import { failure, messageOf } from './faults.js';
import { Finder } from './finding.js';
import { configurationOf } from './plugin/proposal.js';
import { privateOf, type State } from './plugin/resources.js';
import { ownerTagsIn, type Records, withoutTags } from './records.js';
import { refresh } from './refresh.js';

/** An entry of a state file has what no import can read, such as a private key. */
export async function locate(records: Records, given: string, args: Args, named?: Named): Promise<Located | undefined> {
  const { address, state: entry } = named ?? {};
  let state: State | undefined;
  if (entry && isObject(entry.attributes)) {
    const kept = { schemaVersion: entry.schema_version, private: entry.private, isRaw: true };
    state = await refresh(records, { attributes: { ...entry.attributes, [HOST_ATTRIBUTE]: kept } });
  } else {
    const finder = new Finder(records);
    const imported = await finder.import(given);
    if (imported.faults.length > 0 && !saysAbsent(messageOf(imported.faults))) throw failure(imported.faults);
    state = imported.state && (await finder.completed(imported.state, args));
  }
  return state && adopted(records, state, args, [records.connection.calls.context.stack, address, given]);
}

export async function recover(records: Records, tags: Tags, args: Args): Promise<Located | undefined> {
  const [finder, wanted] = [new Finder(records), records.spelled(tags)];
  const { way } = records.hosted;
  const isWanted = (its: Tags): boolean => Object.keys(wanted).every((key) => its[key] === wanted[key]);
  const key = OwnerTag.stackId in wanted ? OwnerTag.stackId : OwnerTag.stack;
  const [state] = way.locate?.(args, records.connection.place)
    ? [await finder.atPlaceOf(args)]
    : await finder.search(key, wanted[key] ?? '', isWanted);
  const its = state ? ownerTagsIn(state) : {};
  if (!state || (OwnerTag.stackId in its && !isWanted(its))) return undefined;
  const seed = [tags[OwnerTag.stack], tags[OwnerTag.address], tags[OwnerTag.members]];
  return adopted(records, await finder.completed(state, args), args, seed);
}

/** @param seed Makes an ID for what has none. That has to be the same in the survey that is approved and in the next. */
function adopted(records: Records, state: State, args: Args, seed: unknown): Located {
  const id = records.idOf(state, canonical(seed));
  return {
    seen: { id, status: 'ready', args: {}, attributes: records.attributesOf(state, args) },
    owner: ownerTagsIn(state),
  };
}

/** The provider is not asked for a plan, which would also put right whatever has drifted. So only the tags change. */
export async function disown(records: Records, member: Existing<Args>, stackId: string): Promise<void> {
  const { hosted, resources, connection } = records;
  const prior = await refresh(records, member);
  const tags = prior ? ownerTagsIn(prior) : {};
  if (!prior || tags[OwnerTag.stackId] !== stackId) return;
  const config = configurationOf(hosted.schema.fields, records.configOf(member.args, {}));
  const values = withoutTags(prior.values, tags, member.args);
  const plan = {
    prior,
    config,
    values,
    private: privateOf(prior),
    identity: prior.identity,
    replacing: [],
    faults: [],
  };
  const { faults } = await connection.change(() => resources.apply(plan));
  if (faults.length > 0) throw failure(faults);
}
