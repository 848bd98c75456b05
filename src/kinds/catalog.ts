import { HoldfastError } from '../model/error.js';
import { typeOfAddress } from '../model/keys.js';
import { ProblemError } from './errors.js';
import type { BlockSchema, KindSchema } from './schema.js';

/** The kinds and the lookups that a stack can use. A worker's has their calls, and a client's only their schemas. */
export class Catalog<K extends KindSchema = KindSchema, L extends BlockSchema = BlockSchema> {
  private readonly byType = new Map<string, K>();

  constructor(
    readonly kinds: readonly K[],
    readonly lookups: readonly L[],
  ) {
    for (const kind of kinds) {
      if (this.byType.has(kind.type)) throw new HoldfastError(`Two kinds have the type ${kind.type}`);
      this.byType.set(kind.type, kind);
    }
  }

  /** As a matter of `identity`, a kind that is lacking fails new work at once, and work that has begun waits. */
  kindOf(address: string): K {
    const type = typeOfAddress(address);
    const kind = this.byType.get(type);
    if (kind) return kind;
    throw new ProblemError('identity', 'UnknownKind', `the stack has ${address}, and this worker has no kind ${type}`);
  }
}
