import type { Args } from '../../model/record.js';
import { OwnerTag } from '../../model/tags.js';
import { harmless } from '../calls.js';
import { ProblemError } from '../errors.js';
import type { Existing } from '../kind.js';
import { failure } from './faults.js';
import type { State } from './plugin/resources.js';
import { keptIn, ownerTagsIn, type Records } from './records.js';

/** Undefined where it is gone. Another attempt's resource can since have taken its name. */
export async function refresh(
  records: Records,
  { attributes }: Pick<Existing<Args>, 'attributes'>,
): Promise<State | undefined> {
  // Some local types do their work again at each read, which would fail as their create did.
  if (records.hosted.way.foundBy === 'nothing' && keptIn(attributes).failure) return records.stateOf(attributes);
  const { state, faults } = await harmless(records.stateOf(attributes).then((known) => records.resources.read(known)));
  if (faults.length > 0) throw failure(faults);
  const { tags, isUnfinished } = keptIn(attributes);
  const [ours, theirs] = [tags, state ? ownerTagsIn(state) : {}].map((some) => some[OwnerTag.attempt]);
  // Until its own have been set, it can still show the tags of an earlier one.
  return ours && theirs && ours !== theirs && !isUnfinished ? undefined : state;
}

/**
 * What is known by its name, and has lost its tags, may have been deleted and made again by someone else.
 *
 * @throws ProblemError
 */
export function refuseUntagged(
  records: Records,
  member: Pick<Existing<Args>, 'id' | 'attributes'>,
  state: State,
): void {
  const { tags, isUnfinished, failure: hasFailed } = keptIn(member.attributes);
  const attempt = tags[OwnerTag.attempt];
  const isNamed = records.hosted.way.locate?.(state.values, records.connection.place);
  if (!attempt || isUnfinished || hasFailed || !isNamed || OwnerTag.attempt in ownerTagsIn(state)) return;
  const message =
    `${member.id} has lost Holdfast's tags, and may be another of the same name. If it is the stack's, tag it ` +
    `${OwnerTag.attempt}=${attempt}. If not, let it go with a removed block that has destroy = false`;
  throw new ProblemError('invalid', 'MayBeAnothers', message);
}
