import { uniq } from 'es-toolkit';
import { literal, reference } from '../language/expression/syntax.js';
import { writeBlocks } from './hcl.js';

/** The blocks that make Terraform forget these members without deleting them. It can forget only whole blocks. */
export function removedBlocks(members: string[]): string {
  return writeBlocks(
    uniq(members.map((member) => member.replace(/\[.*/s, ''))).map((address) => ({
      type: 'removed',
      attributes: [['from', reference(address)]],
      blocks: [{ type: 'lifecycle', attributes: [['destroy', literal(false)]] }],
    })),
  );
}
