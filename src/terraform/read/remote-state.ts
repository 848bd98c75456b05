// Keeps out of a document whatever the `config` of a `terraform_remote_state` says besides where the state is.
import { partition } from 'es-toolkit';
import { PLACE_SETTINGS } from '../../kinds/remote-state/places.js';
import { REMOTE_STATE } from '../../kinds/remote-state/schema.js';
import { textOf } from '../../language/syntax/ast.js';
import { type Argument, blocksOf, conceal, type SourceBlock } from './blocks.js';
import type { Draft } from './draft.js';
import { asMap } from './spellings.js';

/** Gives any other block as it is. */
export function withoutStateAccess(block: SourceBlock, draft: Draft): SourceBlock {
  if (block.type !== 'data' || block.labels[0] !== REMOTE_STATE) return block;
  const placeOnly = (argument: Argument): Argument => {
    const { name, value } = argument;
    if (name !== 'config' || value.is !== 'object') return argument;
    const [entries, dropped] = partition(value.entries, ([key]) => {
      const setting = textOf(key);
      return setting === undefined || PLACE_SETTINGS.includes(setting);
    });
    if (dropped.length === 0) return argument;
    conceal(argument);
    draft.dropped.push(...dropped.map(([, part]) => part));
    const names = dropped.map(([key]) => textOf(key)).join(', ');
    draft.reader(block).notice(argument, `dropped ${names}: the worker reads a state with its own settings`, name);
    return { ...argument, value: { ...value, entries } };
  };
  // Before Terraform 0.12 it was written as a block.
  const written = blocksOf(block, 'config');
  return {
    ...block,
    attributes: [...block.attributes, ...written.map(asMap)].map(placeOnly),
    blocks: block.blocks.filter((nested) => !written.includes(nested)),
  };
}
