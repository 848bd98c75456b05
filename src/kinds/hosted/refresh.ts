import type { Args } from '../../model/record.js';
import { OwnerTag } from '../../model/tags.js';
import { harmless } from '../calls.js';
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
  const [ours, theirs] = [keptIn(attributes).tags, state ? ownerTagsIn(state) : {}].map(
    (tags) => tags[OwnerTag.attempt],
  );
  return ours && theirs && ours !== theirs ? undefined : state;
}
