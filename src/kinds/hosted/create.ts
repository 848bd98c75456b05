// A provider's create is one opaque call, which can fail at any point. This says what is known of how it ended.
import { equal, type JsonObject, stringsIn } from '../../model/json.js';
import type { Args } from '../../model/record.js';
import { harmless } from '../calls.js';
import { ProblemError } from '../errors.js';
import type { Attempt, CreateRequest, Found, Made } from '../kind.js';
import { redact } from '../redaction.js';
import { refusalIn, wasCutOff } from './aws/errors.js';
import { failure, messageOf, PROVIDER_ERROR } from './faults.js';
import { Finder } from './finding.js';
import type { State } from './plugin/resources.js';
import { ownerTagsIn, type Records } from './records.js';
import { applyWithFile } from './upload.js';

export async function find(records: Records, attempt: Attempt<Args>): Promise<Found[]> {
  const states = await harmless(new Finder(records).made(attempt));
  return states.map((state) => ({
    id: records.idOf(state, attempt.key),
    attributes: records.attributesOf(state, attempt.args, { isUnfinished: true }),
    status: 'ready',
    slot: 0,
  }));
}

export async function create(records: Records, request: CreateRequest<Args>): Promise<Made[]> {
  const { hosted, resources, connection } = records;
  const { key, args, notes, ownerTags, isRepeat } = request;
  if (isRepeat) {
    const found = await find(records, request);
    if (found.length > 0) return found;
    if (notes.isUnchecked)
      throw new ProblemError('unknown', 'NoIdentity', 'its create had no answer, and its place cannot be read', {
        isFinal: true,
      });
  }
  const tags = records.spelled(ownerTags);
  const config = records.configOf(new Finder(records).named(args, notes), tags);
  const plan = await harmless(resources.plan(undefined, config));
  if (plan.faults.length > 0) throw failure(plan.faults);

  return connection.change(async () => {
    const { state, faults } = await applyWithFile(records, plan, args);
    const message = messageOf(faults);
    // The provider sends a call again when its reply is lost, which can make a twin, or meet what the first made.
    const mayHaveMore = state ? hosted.way.foundBy === 'search' : hosted.way.foundBy !== 'nothing';
    const found = mayHaveMore ? await find(records, request).catch(() => undefined) : [];
    if (!state) {
      if (found?.length) return found;
      throw whyNothing(records, message, notes, found !== undefined);
    }
    // A service can take a create and pass over its tags, which an update then has to set.
    const isWhole = faults.length === 0 && equal(ownerTagsIn(state), tags);
    const hasFailed = faults.length > 0 && !wasCutOff(message);
    const marks = hasFailed ? { failure: redact(message) } : isWhole ? {} : { isUnfinished: true, tags };
    // A state that was cut short may lack the ARN that a search goes by.
    const isItself = (other: Found): boolean => isNamedBy(other, state);
    const id = found?.find(isItself)?.id ?? records.idOf(state, key);
    const made = { id, slot: 0, attributes: records.attributesOf(withPrefix(records, state, args), args, marks) };
    return [made, ...(found ?? []).filter((other) => other.id !== id && !isItself(other))];
  });
}

function isNamedBy({ attributes }: Found, { values }: State): boolean {
  const names = stringsIn([values.id, values.arn]).filter(Boolean);
  return stringsIn([attributes?.id, attributes?.arn]).some((name) => names.includes(name));
}

/** The provider was given the whole name, and not every type reads the prefix back from that. */
function withPrefix({ hosted }: Records, state: State, args: Args): State {
  const name = hosted.way.naming?.prefixArgument;
  return name && args[name] ? { ...state, values: { ...state.values, [name]: args[name] } } : state;
}

/** An error with no state is no refusal, unless the service itself has refused and nothing of the attempt shows. */
function whyNothing({ hosted }: Records, message: string, notes: JsonObject, hasLooked: boolean): ProblemError {
  const isCutOff = wasCutOff(message);
  if (hosted.way.foundBy === 'nothing') return failure([{ path: [], message }]);
  const { kind, code = PROVIDER_ERROR } = refusalIn(message) ?? {};
  // What it conflicts with may be its own, and not show yet.
  const isAnothers = notes.former !== undefined || code === 'BucketAlreadyExists';
  const mayBeOwn = (kind === 'conflict' || kind === 'in-use') && !isAnothers;
  const isSure = hasLooked || hosted.way.foundBy === 'not at all' || notes.isUnchecked;
  if (kind && isSure && !mayBeOwn) return new ProblemError(kind, code, message);
  return new ProblemError('unknown', code, message, { isFinal: !isCutOff });
}
