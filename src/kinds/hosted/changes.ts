// What a provider's plan comes to.
import { uniq } from 'es-toolkit';
import { argumentsFor } from '../../language/hosted/fields.js';
import { isKnown, isMap, type Plain, type PlainMap, UNKNOWN } from '../../language/plain.js';
import { PROVIDER_ARGUMENT } from '../../model/hosted.js';
import { equal, isObject, type JsonObject, mapValues } from '../../model/json.js';
import { overlay } from '../../model/paths.js';
import type { Planned, Proposal } from '../kind.js';
import { redact } from '../redaction.js';
import { refusalIn, wasCutOff } from './aws/errors.js';
import { ONE_WAY } from './aws/ways.js';
import { failure } from './faults.js';
import type { Fault, Path, Plan } from './plugin/resources.js';
import { keptIn, type Records, withoutTags } from './records.js';

function isSame(before: Plain | undefined, after: Plain | undefined): boolean {
  return isKnown(after) && equal(before ?? null, after ?? null);
}

function at(value: Plain | undefined, path: Path): Plain | undefined {
  return path.reduce<Plain | undefined>(
    (part, step) =>
      Array.isArray(part) ? part[Number(step)] : isMap(part) ? part[step] : part === UNKNOWN ? part : null,
    value,
  );
}

/** Older providers plan "", 0, false or nothing in place of a null, whenever anything else changes. */
function isBlank(value: Plain | undefined): boolean {
  return !value || (typeof value === 'object' && Object.keys(value).length === 0);
}

export function changesIn({ prior, values, replacing }: Plan): Pick<Planned, 'changed' | 'forcing'> {
  const before = prior?.values ?? {};
  const differing = Object.keys(values).filter((name) => name !== 'timeouts' && !isSame(before[name], values[name]));
  const isForcing = (path: Path): boolean => !isSame(at(before, path), at(values, path));
  const named = uniq(replacing.filter(isForcing).map(([name]) => String(name)));
  const forcing = named.length > 1 ? named.filter((name) => name !== 'id') : named;
  const real = differing.filter((name) => forcing.includes(name) || !isBlank(before[name]) || !isBlank(values[name]));
  return { changed: real.length > 0 ? real : differing, forcing };
}

/** The account that a member's provider acts in, where that is not the stack's. */
function accountIn({ [PROVIDER_ARGUMENT]: settings }: PlainMap): string | undefined {
  const roles = [(isMap(settings) && settings.assume_role) || []].flat();
  return roles.flatMap((role) => (isObject(role) && role.role_arn ? String(role.role_arn).split(':')[4] : [])).at(-1);
}

export async function planMember(records: Records, { written, asked, member }: Proposal): Promise<Planned> {
  const { resources, connection } = records;
  const invalid = await resources.validate(records.configOf(written, {}, UNKNOWN));
  if (invalid.length > 0) return refused(invalid);
  if (
    member &&
    (accountIn(member.args) ?? connection.calls.context.target.account) !==
      (connection.place.account || connection.calls.context.target.account)
  )
    return { value: {}, changed: [PROVIDER_ARGUMENT], forcing: [PROVIDER_ARGUMENT] };

  const tags = member ? keptIn(member.attributes).tags : {};
  const prior = member && (await records.stateOf(member.attributes));
  const plan = await resources.plan(prior, records.configOf(asked, tags, UNKNOWN));
  if (plan.faults.length > 0) return refused(plan.faults);
  const { changed, forcing } = changesIn(plan);
  const isUpdate = prior && changed.length > 0 && forcing.length === 0;
  return {
    value: member && changed.length === 0 ? member.attributes : withoutTags(plan.values, tags, asked),
    changed,
    forcing,
    isIrreversible:
      isUpdate && (changed.some((name) => ONE_WAY.includes(name)) || !(await canGoBack(records, plan, changed))),
  };
}

function refused(faults: Fault[]): Planned {
  // A plan can ask the service too.
  if (faults.some(({ message }) => refusalIn(message) || wasCutOff(message))) throw failure(faults);
  return {
    value: {},
    changed: [],
    forcing: [],
    faults: faults.map(({ path, message }) => ({ path, message: redact(message) })),
  };
}

/** Asks the provider to plan the way back, from what the update would leave. */
async function canGoBack(
  { resources, hosted }: Records,
  { prior, values, config }: Plan,
  changed: string[],
): Promise<boolean> {
  const before = prior?.values ?? {};
  const known = (all: PlainMap): JsonObject => mapValues(all, (value, name) => (isKnown(value) ? value : before[name]));
  const args = overlay(known(config), argumentsFor(hosted.schema.fields, before), changed);
  const back = await resources.plan({ ...prior, values: known(values) }, args);
  return back.faults.length === 0 && changesIn(back).forcing.length === 0;
}
