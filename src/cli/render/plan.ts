import { canonical, isObject, type Json, own } from '../../model/json.js';
import { membersAddress } from '../../model/keys.js';
import { unique } from '../../model/lists.js';
import type { Action, Change, Difference, Drift, Plan } from '../../model/plan.js';
import { abridged } from '../../model/words.js';
import type { Line, Tone } from '../terminal.js';
import { shortJson } from './text.js';

const LOOKS: Record<Action, { mark: string; tone: Tone }> = {
  create: { mark: '+', tone: 'green' },
  update: { mark: '~', tone: 'yellow' },
  replace: { mark: '±', tone: 'red' },
  delete: { mark: '-', tone: 'red' },
};

export function renderPlan({ stack, target, changes, drift, settings, warnings }: Plan): Line[] {
  const totals = Object.keys(LOOKS).flatMap((action) => {
    const count = changes.reduce((sum, change) => sum + (change.action === action ? change.members.length : 0), 0);
    return count > 0 ? [`${count} to ${action}`] : [];
  });
  return [
    ...(drift.length > 0
      ? [{ text: 'Changed outside Holdfast:', tone: 'bold' as const }, ...drift.flatMap(renderDrift), '']
      : []),
    {
      text: `Plan for ${stack} in ${target.region}, account ${target.account}: ${totals.join(', ') || (settings.length > 0 ? 'only settings change' : 'no changes')}`,
      tone: 'bold',
    },
    ...changes.flatMap(renderChange),
    ...(settings.length > 0 ? [{ text: '  ~ settings', tone: 'yellow' as const }] : []),
    ...settings.flatMap((setting) => renderDifference(setting, false)),
    ...warnings.map((warning): Line => ({ text: `Warning: ${warning}`, tone: 'yellow' })),
  ];
}

function subjectOf({ address, members }: Change | Drift): string {
  const ids = members.flatMap(({ id }) => id ?? []);
  return `${membersAddress(
    address,
    members.map(({ key }) => key),
  )}${ids.length > 0 ? ` (${abridged(ids, 2)})` : ''}`;
}

function renderDrift(drift: Drift): Line[] {
  const text = `  ! ${subjectOf(drift)} ${drift.gone ? 'has been deleted' : 'has been changed'}`;
  return [{ text, tone: 'yellow' }, ...drift.differences.flatMap((difference) => renderDifference(difference, false))];
}

function renderChange(change: Change): Line[] {
  const { action, deleteFirst, reason, effects, differences } = change;
  const order = deleteFirst ? ', deleting first' : action === 'replace' ? ', making the new one first' : '';
  return [
    {
      text: `  ${LOOKS[action].mark} ${action} ${subjectOf(change)}${order}${reason ? `: ${reason}` : ''}`,
      tone: LOOKS[action].tone,
    },
    ...differences.flatMap((difference) => renderDifference(difference, action === 'create')),
    ...(effects.length > 0 ? [{ text: `      ! ${effects.join('; ')}`, tone: 'yellow' as const }] : []),
  ];
}

function renderDifference(
  { path, before, after, unknown, forcesReplacement, varies }: Difference,
  isNew: boolean,
): string[] {
  const remarks = `${varies ? '  (the first; others differ)' : ''}${forcesReplacement ? '  (forces replacement)' : ''}`;
  const shown = (value: Json | undefined): string => (value === undefined ? '(unset)' : shortJson(value));
  const line = (name: string, from: Json | undefined, to: string): string =>
    `      ${name}: ${isNew ? '' : `${shown(from)} → `}${to}${remarks}`;
  if (unknown) return [line(path, before, '(known during the apply)')];

  if (isObject(after) && (before === undefined || isObject(before))) {
    const keys = unique([...Object.keys(before ?? {}), ...Object.keys(after)]).filter(
      (key) => own(before ?? {}, key) !== own(after, key),
    );
    return keys.map((key) => line(`${path}.${key}`, own(before ?? {}, key), shown(own(after, key))));
  }
  if (
    Array.isArray(after) &&
    (before === undefined || Array.isArray(before)) &&
    [...after, ...(before ?? [])].some(isObject)
  ) {
    const only = (these: Json[], those: Json[], mark: string): string[] =>
      these
        .filter((item) => !those.map(canonical).includes(canonical(item)))
        .map((item) => `        ${mark} ${JSON.stringify(item)}`);
    return [`      ${path}:${remarks}`, ...only(before ?? [], after, '-'), ...only(after, before ?? [], '+')];
  }
  return [line(path, before, shown(after))];
}
