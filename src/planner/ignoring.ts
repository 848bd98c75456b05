// `ignore_changes`: a member that exists keeps the values that it has, and only a new one gets the block's.
import type { Desired } from '../language/passes/arguments.js';
import { definedEntries, isObject, type Json, type JsonObject } from '../model/json.js';
import type { Member } from '../model/record.js';
import type { Ignored } from '../model/source.js';

/** What the block asks of this member, on each of its options. */
export function askedOf(member: Pick<Member, 'args'>, desired: Desired): Desired {
  const { ignored = [], fallbacks } = desired;
  if (ignored.length === 0) return desired;
  const args: JsonObject = { ...desired.args };
  for (const entry of ignored) {
    const { name, key } = entry;
    const isUnknown = desired.unknown.includes(name);
    if (key === undefined && (!entry.but || isUnknown)) args[name] = member.args[name];
    else if (!isUnknown) args[name] = withKept(args[name], member.args[name], entry);
  }
  return {
    ...desired,
    args: Object.fromEntries(definedEntries(args)),
    unknown: desired.unknown.filter((name) => !ignored.some((entry) => entry.name === name && entry.key === undefined)),
    fallbacks: fallbacks?.map((fallback) => askedOf(member, fallback)),
  };
}

function withKept(
  wanted: Json | undefined,
  present: Json | undefined,
  { key, isPrefix, but = [] }: Ignored,
): Json | undefined {
  // The blocks that can repeat are a set, which has no entry to name.
  if (Array.isArray(wanted) || Array.isArray(present)) return present;
  const isKept = (name: string): boolean =>
    key === undefined ? !but.includes(name) : isPrefix ? name.startsWith(key) : name === key;
  const entriesOf = (value: Json | undefined): [string, Json][] => (isObject(value) ? definedEntries(value) : []);
  const entries = [
    ...entriesOf(wanted).filter(([name]) => !isKept(name)),
    ...entriesOf(present).filter(([name]) => isKept(name)),
  ];
  return entries.length > 0 || wanted !== undefined ? Object.fromEntries(entries) : undefined;
}
