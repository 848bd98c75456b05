import { expect } from 'vitest';
import { canonical } from '../../src/model/json.js';

function rewritten(inventory, replacer) {
  const lists = Object.entries(JSON.parse(JSON.stringify(inventory, replacer)));
  const sorted = (value) =>
    Array.isArray(value) ? value.toSorted((a, b) => canonical(a).localeCompare(canonical(b))) : value;
  return JSON.parse(JSON.stringify(Object.fromEntries(lists), (_key, value) => sorted(value)));
}

/** EC2 gives these anew whenever it likes: at a restart, or when a rule or an association is put back. */
const VOLATILE = /^(sgr|rtbassoc|aclassoc|eipassoc)-/;

/** What has to be the same after an undo. */
export function stateOf(inventory) {
  return rewritten(inventory, (key, value) =>
    key === 'publicIp' || VOLATILE.test(value?.toString?.() ?? '') ? typeof value : value,
  );
}

/** What has to be the same when one stack is made twice: everything but IDs, addresses and attempt keys. */
export function shapeOf(inventory) {
  return rewritten(inventory, (key, value) => {
    if (/^(publicIp|privateIp|clientToken|holdfast:attempt|holdfast:stack-id)$/.test(key)) return typeof value;
    return typeof value === 'string' ? value.replace(/-[0-9a-f]{8,17}$/, '-id') : value;
  });
}

export function withoutOwnerTags(inventory) {
  return rewritten(stateOf(inventory), (key, value) => (key.startsWith('holdfast:') ? undefined : value));
}

export function expectInventory(sim, expected) {
  if (typeof expected === 'function') expected(sim.inventory());
  else expect(sim.inventory()).toMatchObject(expected);
}
