import { uniq } from 'es-toolkit';
import { withoutKeys } from '../model/address.js';

/** The blocks that make Terraform forget these members without deleting them. It can forget only whole blocks. */
export function removedBlocks(members: string[]): string {
  return uniq(members.map(withoutKeys))
    .map((address) => `removed {\n  from = ${address}\n\n  lifecycle {\n    destroy = false\n  }\n}\n`)
    .join('\n');
}
