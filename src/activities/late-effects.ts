// Tells what unanswered changes have done since, from what anyone else has done.

import { uniq } from 'es-toolkit';
import type { Action, Kind } from '../kinds/kind.js';
import type { Observation } from '../kinds/schema.js';
import { sendsSecrets } from '../kinds/steps.js';
import { canonical, equal, isObject, type Json } from '../model/json.js';
import { indexById } from '../model/lists.js';
import { covers, overlay, valueAt } from '../model/paths.js';
import type { Args } from '../model/record.js';
import { IN_DOUBT } from '../model/steps.js';
import type { LateEffect, Watched } from '../model/work.js';
import { isKeptWhenUnset } from '../planner/refresh.js';

type Change = Watched['changes'][number];

export function argumentsWatched({ member, changes }: Watched): Args[] {
  return [member.args, ...changes.flatMap(({ from, to }) => [from, to])];
}

export async function findLateEffects(kind: Kind, client: unknown, recorded: Watched[]): Promise<LateEffect[]> {
  const watched = recorded.map((one) => withFormerValues(kind, one));
  const read = async (argsOf: (one: Watched) => Args): Promise<Map<string, Observation>> => {
    const members = watched.map((one) => ({ ...one.member, args: argsOf(one) }));
    return indexById(await (kind.examine ?? kind.inspect ?? kind.read)(client, members));
  };
  // Some kinds read only what a member's arguments lead them to expect, so each is read both ways.
  const asChanged = ({ member, changes }: Watched): Args =>
    changes.reduce((args, { to, paths }) => overlay(args, to, paths), member.args);
  const asRecorded = await read(({ member }) => member.args);
  const isContested = watched.some((one) => !equal(asChanged(one), one.member.args));
  const asLate = isContested ? await read(asChanged) : asRecorded;

  return watched.flatMap(({ member: { id, args }, changes }): LateEffect[] => {
    const [seen, seenLate = seen] = [asRecorded.get(id), asLate.get(id)];
    if (!seen || !seenLate || seen.status !== 'ready') return [];
    let to: Args = {};
    const contradicted = changes.flatMap((change) => {
      const paths = change.paths.filter(
        (path) =>
          !covers(kind.irreversible, path) &&
          valueAt(args, path) !== IN_DOUBT &&
          // A read can show a value that the record does not expect as none.
          (shown(seen, path) === null || !equal(shown(seen, path), valueAt(args, path))) &&
          (showsChange(shown(seenLate, path), valueAt(args, path), valueAt(change.to, path)) ||
            // Of a member in several parts, a read shows the value of any part that differs from what it expects.
            (shown(seen, path) !== undefined && equal(shown(seen, path), valueAt(change.to, path)))),
      );
      to = overlay(to, change.to, paths);
      return paths;
    });
    const [landed] = changes.flatMap((change) => {
      const whenLate = lateRuleOf(kind, change);
      return whenLate?.hasLanded(seen, change.observed) ? [{ ...change, undoFrom: whenLate.undoFrom }] : [];
    });
    if (!landed && contradicted.length === 0) return [];
    const paths = contradicted.length > 0 ? uniq(contradicted) : (landed?.paths ?? []);
    // A secret cannot be put back, only marked for the next apply. The steps that lead up to it would be for nothing.
    const needsAllSteps = contradicted.some((path) => !covers(kind.secret, path));
    const secretStep = kind.steps.find((step) => sendsSecrets(kind, step));
    return [
      {
        id,
        paths,
        from: args,
        to: overlay(args, to, contradicted),
        observed: landed?.observed ?? {},
        undoFrom: needsAllSteps ? undefined : (landed?.undoFrom ?? secretStep?.name),
        landed: landed ? [landed.step] : [],
      },
    ];
  });
}

/** The record has no value for an argument that the stack leaves open, so the one from before the call stands in. */
function withFormerValues(kind: Kind, { member, changes }: Watched): Watched {
  const args = changes.reduce((known, { from, paths }) => {
    const unset = paths.filter((path) => valueAt(known, path) === undefined && isKeptWhenUnset(kind, path));
    return overlay(known, from, unset);
  }, member.args);
  return { member: { ...member, args }, changes };
}

function lateRuleOf({ steps }: Kind, { step: name }: Change): Action['whenLate'] {
  const step = steps.find((candidate) => candidate.name === name);
  return step && 'act' in step ? step.whenLate : undefined;
}

/** Undefined where this read does not show the argument. */
function shown(seen: Observation, path: string): Json | undefined {
  return path === 'tags' ? seen.tags : valueAt(seen.args, path);
}

/** Whether the member has something that only the late call would add, or lacks something that it would remove. */
function showsChange(seen: Json | undefined, recorded: Json | undefined, late: Json | undefined): boolean {
  if (seen === undefined) return false;
  const [now, kept, sent] = [itemsOf(seen), itemsOf(recorded), itemsOf(late)];
  // A single value that is neither the recorded one nor the late one is someone else's doing.
  const mayLack = typeof seen === 'object';
  return (
    [...sent].some((item) => !kept.has(item) && now.has(item)) ||
    (mayLack && [...kept].some((item) => !sent.has(item) && !now.has(item)))
  );
}

function itemsOf(value: Json | undefined): Set<string> {
  const items = Array.isArray(value) ? value : isObject(value) ? Object.entries(value) : [value ?? []].flat();
  return new Set(items.map(canonical));
}
