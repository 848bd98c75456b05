import { literal, reference } from '../stack/expression/syntax.js';
import { writeBlocks } from './hcl.js';

/** The blocks that make Terraform forget these resources without deleting them. Each stands for all its members. */
export function removedBlocks(addresses: string[]): string {
  return writeBlocks(
    addresses.map((address) => ({
      type: 'removed',
      attributes: [['from', reference(address)]],
      blocks: [{ type: 'lifecycle', attributes: [['destroy', literal(false)]] }],
    })),
  );
}
