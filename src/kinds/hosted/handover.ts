// How Terraform can take over hosted members. Import IDs follow no rule, so each is tried before it is given out.
import { mapAsync, uniq, uniqBy } from 'es-toolkit';
import { bodiesOf, isArgument, wireTypeOfAll } from '../../language/hosted/fields.js';
import type { PlainMap } from '../../language/plain.js';
import type { HandedMember, Handover, Layout } from '../../model/handover.js';
import { type Fields, PROVIDER_ARGUMENT } from '../../model/hosted.js';
import { canonical, isObject, type JsonObject, stringsIn } from '../../model/json.js';
import { mayPass } from '../../model/problem.js';
import type { Args } from '../../model/record.js';
import type { Existing } from '../kind.js';
import { redact } from '../redaction.js';
import type { Key } from './aws/ways.js';
import { changesIn } from './changes.js';
import { failure } from './faults.js';
import { Finder } from './finding.js';
import type { State } from './plugin/resources.js';
import { toStateJson } from './plugin/wire.js';
import { ownerTagsIn, type Records, withoutTags } from './records.js';
import { refresh } from './refresh.js';

const LANES = 10;

export async function handOver(records: Records, members: Existing<Args>[], withState: boolean): Promise<Handover> {
  const { hosted, connection } = records;
  const unread: string[] = [];
  const handOne = async (member: Existing<Args>): Promise<[string, HandedMember][]> => {
    const state = await refresh(records, member);
    if (!state) return [];
    if (withState) return [[member.id, { state: entryOf(records, state, member.args) }]];
    const found = await importOf(records, state);
    if (found) unread.push(...(await unreadIn(records, found.imported, state, member.args)));
    return [[member.id, { importKey: found?.key }]];
  };
  const handed = await mapAsync(members, handOne, { concurrency: LANES });
  const all = members.map(({ args }) => args);
  return {
    layout: layoutOf(hosted.schema.fields, all),
    settings: layoutOf(connection.schemas.index.settings, all.map((args) => args[PROVIDER_ARGUMENT]).filter(isObject)),
    members: Object.fromEntries(handed.flat()),
    unread: uniq(unread).sort(),
  };
}

/** Only as far as these bodies go, as a whole schema can take megabytes. */
function layoutOf(fields: Fields, bodies: PlainMap[]): Layout {
  const entries = Object.entries(fields).flatMap(([name, field]): [string, Layout][] => {
    if (!('fields' in field) || !field.isBlock) return [];
    const inner = bodies.flatMap((body) => bodiesOf(field, body[name]));
    return inner.length > 0 ? [[name, layoutOf(field.fields, inner)]] : [];
  });
  return Object.fromEntries(entries);
}

function entryOf({ hosted: { schema } }: Records, state: State, args: Args): JsonObject {
  const attributes = toStateJson(withoutTags(state.values, ownerTagsIn(state), args), wireTypeOfAll(schema.fields));
  return { schema_version: schema.version, attributes: isObject(attributes) ? attributes : {}, private: state.private };
}

/** An import of what exists only in the record gives another thing, such as a random value without its keepers. */
async function importOf(records: Records, state: State): Promise<{ key: Key; imported: State } | undefined> {
  const { hosted, connection } = records;
  if (hosted.way.foundBy === 'nothing' && !hosted.type.startsWith('aws_')) return undefined;
  const finder = new Finder(records);
  const { id, arn, name } = state.values;
  const locator = hosted.way.locate?.(state.values, connection.place);
  const keys = [...stringsIn([id]), ...(locator && 'key' in locator ? [locator.key] : []), ...stringsIn([arn, name])];
  const isShown = (key: Key): boolean => key !== '' && stringsIn(key).every((text) => redact(text) === text);
  for (const key of uniqBy(keys, canonical).filter(isShown)) {
    const { state: imported, faults } = await finder.import(key);
    if (faults.length > 0 && mayPass(failure(faults).problem)) throw failure(faults);
    if (imported && faults.length === 0 && records.idOf(imported, '') === records.idOf(state, ''))
      return { key: finder.withRegion(key), imported };
  }
  return undefined;
}

/** A change that is planned from the real state too is drift, which Terraform should show. */
async function unreadIn(records: Records, imported: State, state: State, args: Args): Promise<string[]> {
  const changedFrom = async (prior: State): Promise<string[]> => {
    const plan = await records.resources.plan(prior, records.configOf(args, ownerTagsIn(prior)));
    return plan.faults.length > 0 ? [] : changesIn(plan).changed;
  };
  const { fields } = records.hosted.schema;
  const changed = (await changedFrom(imported)).filter((name) => fields[name] && isArgument(fields[name]));
  const drift = changed.length > 0 ? await changedFrom(state) : [];
  // What the provider works out becomes unknown along with any change, and is none itself.
  return changed.filter((name) => !drift.includes(name) && (name in args || !fields[name]?.computed));
}
