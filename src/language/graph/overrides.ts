// Finds the blocks that each of the root module's overrides is for.
import { type AddressStep, ANY_KEY, isModule, parseAddress } from '../../model/address.js';
import type { JsonObject } from '../../model/json.js';
import type { Issues } from '../issues.js';
import { didYouMean } from '../suggest.js';
import { isDeclared, type Module } from './modules.js';

export class Overrides {
  private readonly entries: { address: string; steps: AddressStep[]; body: JsonObject }[];
  private readonly matched = new Set<string>();

  constructor(
    written: Record<string, JsonObject>,
    private readonly issues: Issues,
  ) {
    const keys = (steps: AddressStep[]): number => steps.filter(({ key }) => key !== null).length;
    this.entries = Object.entries(written)
      .flatMap(([address, body]) => {
        const steps = parseAddress(address);
        if (steps?.at(-1)?.key === null) return [{ address, steps, body }];
        issues.add(
          ['overrides', address],
          steps
            ? 'is one member, and these settings are for a whole block'
            : 'expected the address of a block, such as module.gpu.aws_instance.this',
        );
        return [];
      })
      .sort((a, b) => keys(a.steps) - keys(b.steps));
  }

  /** The most particular comes last. A module with no key stands for every copy of it. */
  of(block: string): { address: string; body: JsonObject }[] {
    if (this.entries.length === 0) return [];
    // While a module's keys are not known, any of them may turn out to be there.
    const actual = parseAddress(block.replaceAll(ANY_KEY, '["*"]')) ?? [];
    const fits = ({ name, key }: AddressStep, at: number): boolean =>
      name === actual[at]?.name && (key === null || [key, '*'].includes(actual[at]?.key ?? ''));
    const found = this.entries.filter(({ steps }) => steps.length === actual.length && steps.every(fits));
    for (const { address } of found) this.matched.add(address);
    return found;
  }

  /** One with no keys is for a block that the modules declare, even while they have no copies. */
  refuseUnmatched(root: Module, blocks: string[]): void {
    for (const { address, steps } of this.entries) {
      const isMet =
        this.matched.has(address) ||
        (steps.every(({ key }) => key === null) && isDeclared(root, address) && !steps.every(isModule));
      if (!isMet) this.issues.add(['overrides', address], `matches no block${didYouMean(address, blocks)}`);
    }
  }
}
