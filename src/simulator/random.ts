import { createHash } from 'node:crypto';

/** A seeded generator. Each `stream` is independent, so that one more read does not move a fault or change an ID. */
export class Random {
  private draws = 0;

  constructor(
    private readonly seed: number,
    private readonly stream: string,
  ) {}

  /** Up to 64 hexadecimal digits. */
  hex(digits: number): string {
    return createHash('sha256')
      .update(`${this.seed}/${this.stream}/${this.draws++}`)
      .digest('hex')
      .slice(0, digits);
  }

  chance(probability: number): boolean {
    return this.fraction() < probability;
  }

  pick<T>(items: readonly [T, ...T[]]): T {
    return items[Math.floor(this.fraction() * items.length)] ?? items[0];
  }

  shuffled<T>(items: readonly T[]): T[] {
    return items
      .map((item) => ({ item, rank: this.fraction() }))
      .sort((a, b) => a.rank - b.rank)
      .map(({ item }) => item);
  }

  private fraction(): number {
    return Number.parseInt(this.hex(8), 16) / 2 ** 32;
  }
}
