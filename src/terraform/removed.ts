import { uniq } from 'es-toolkit';

/** The address of the block that a member comes from: `module.a.aws_vpc.b` for `module.a["x"].aws_vpc.b[0]`. */
export function withoutKeys(address: string): string {
  return address.replace(/\[(?:"(?:[^"\\]|\\.)*"|[^\]"])*\]/g, '');
}

/** The blocks that make Terraform forget these members without deleting them. It can forget only whole blocks. */
export function removedBlocks(members: string[]): string {
  return uniq(members.map(withoutKeys))
    .map((address) => `removed {\n  from = ${address}\n\n  lifecycle {\n    destroy = false\n  }\n}\n`)
    .join('\n');
}
