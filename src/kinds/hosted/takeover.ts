// Finds a hosted resource that no record holds: one that a user names, or one of a record that was lost.
import { HOST_ATTRIBUTE } from '../../model/hosted.js';
import { canonical, isObject } from '../../model/json.js';
import type { Args } from '../../model/record.js';
import { OwnerTag } from '../../model/tags.js';
import type { Located, Named } from '../kind.js';
import type { Tags } from '../provider.js';
import { saysAbsent } from './aws/errors.js';
import { failure, messageOf } from './faults.js';
import { Finder } from './finding.js';
import type { State } from './plugin/resources.js';
import { ownerTagsIn, type Records } from './records.js';
import { refresh } from './refresh.js';

/** An entry of a state file has what no import can read, such as a private key. */
export async function locate(
  records: Records,
  given: string,
  args: Args,
  { address, state: entry }: Named,
): Promise<Located | undefined> {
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

export async function recover(
  records: Records,
  tags: Tags,
  args: Args,
): Promise<(Located & { stackId?: string }) | undefined> {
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
  return { ...adopted(records, await finder.completed(state, args), args, seed), stackId: its[OwnerTag.stackId] };
}

/** @param seed Makes an ID for what has none. That has to be the same in the survey that is approved and in the next. */
function adopted(records: Records, state: State, args: Args, seed: unknown): Located {
  const id = records.idOf(state, canonical(seed));
  return { seen: { id, status: 'ready', args: {}, attributes: records.attributesOf(state, args) } };
}
