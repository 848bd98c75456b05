import { expect } from 'vitest';

/** The change of `tags` for a kind whose inventory is `list`. It adds one, alters one and drops one. */
export function tagChange(list, argument = 'tags') {
  return {
    from: { [argument]: { altered: 'old', dropped: 'x' } },
    to: { [argument]: { altered: 'new', added: 'y' } },
    how: 'update',
    inventory(inventory) {
      const [{ tags }, ...others] = inventory[list].filter((thing) => 'altered' in thing.tags);
      expect(others).toEqual([]);
      expect(tags).toMatchObject({ altered: 'new', added: 'y' });
      expect(tags).not.toHaveProperty('dropped');
    },
  };
}
