// `replace_triggered_by`.
import { StackError } from '../language/issues.js';
import { memberScopes } from '../language/members.js';
import type { Block, Trigger } from '../language/nodes.js';
import type { Pass } from '../language/pass.js';
import { UNKNOWN } from '../language/plain.js';
import { compileTemplate } from '../language/template.js';
import { toPlain } from '../language/values/plain.js';
import { equal } from '../model/json.js';
import { type Key, memberAddress } from '../model/keys.js';
import { memberValue } from '../model/record.js';
import type { Draft } from './draft.js';

/** Returns a function that gives the member whose change calls for the replacement of the one with that key. */
export function triggersOf(
  block: Block,
  pass: Pass,
  draftsOf: ReadonlyMap<string, Draft[]>,
): (key: Key) => string | undefined {
  const scopesFor = memberScopes(pass.evaluation, block);
  const watched = (trigger: Trigger, key: Key): Draft[] => {
    const drafts = draftsOf.get(trigger.address) ?? [];
    if (trigger.key === undefined) return drafts;
    const wanted = toPlain(compileTemplate(trigger.key, trigger.path).evaluate(scopesFor(key, trigger.origin)));
    const found = wanted === UNKNOWN ? [] : drafts.filter((draft) => String(draft.key) === String(wanted));
    if (found.length === 0)
      throw StackError.at(trigger.path, `${trigger.address} has no such member when the plan is made`);
    return found;
  };
  return (key) => {
    const cause = block.triggers.flatMap((trigger) =>
      watched(trigger, key).filter((draft) => hasChanged(draft, trigger)),
    )[0];
    return cause && memberAddress(cause.address, cause.key);
  };
}

function hasChanged({ action, member, value = {} }: Draft, { attributes }: Trigger): boolean {
  if (!member || (action !== 'update' && action !== 'replace')) return false;
  return attributes?.some((name) => !equal(memberValue(member)[name] ?? null, value[name])) ?? true;
}
