// An export has no modules, and each of its resources and variables needs a name of its own.
import { parseAddress } from '../../model/address.js';

/** Gives out each name once. */
export class Names {
  private readonly taken: Set<string>;

  constructor(reserved: readonly string[] = []) {
    this.taken = new Set(reserved);
  }

  unused(name: string): string {
    if (this.taken.has(name)) return this.unused(`${name}_`);
    this.taken.add(name);
    return name;
  }
}

export function identifierOf(text: string): string {
  return text.replace(/[^\w-]+/g, '_');
}

/** `module.net["a"].aws_vpc.this` becomes `aws_vpc.net_a_this`. */
export function flattened(address: string): string {
  const steps = parseAddress(address) ?? [];
  if (steps.length < 2) return address;
  const [type] = steps.at(-1)?.name.split('.') ?? [];
  const parts = steps.flatMap(({ name, key }) => [name.split('.')[1], key ?? []].flat());
  return `${type}.${identifierOf(parts.join('_'))}`;
}
