import { isEphemeral } from '../language/names.js';
import { HoldfastError } from '../model/error.js';
import type { Release, Section, Signature } from '../model/hosted.js';
import type { Json } from '../model/json.js';
import { typeOfAddress } from '../model/keys.js';
import { ProblemError } from './errors.js';
import type { BlockSchema, KindSchema } from './schema.js';

/** What a stack asks of one provider. */
export interface Requirement {
  source: string;
  /** Of all its modules. */
  constraints: string[];
  /** The version in its lock file. */
  locked?: string;
}

/** Serves types through Terraform's providers. Any of its methods can throw `Pending`. */
export interface Host<K extends KindSchema = KindSchema, L extends BlockSchema = BlockSchema> {
  /** The release that would serve, or why none can. With neither, that is for a worker to say. */
  choose(requirement: Requirement): { release?: Release; fault?: string };
  types(release: Release, section: Section): string[];
  kind(release: Release, type: string): K | undefined;
  lookup(release: Release, section: Exclude<Section, 'resources'>, type: string): L | undefined;
  functions(release: Release): Record<string, Signature>;
  /** Only a worker calls them. The arguments are of the types that the signature has. */
  call?(release: Release, name: string, args: Json[]): { value: Json } | { fault: string };
}

/** The kinds and the lookups that a stack can use. A worker's has their calls, and a client's only their schemas. */
export class Catalog<K extends KindSchema = KindSchema, L extends BlockSchema = BlockSchema> {
  private readonly byType = new Map<string, K>();

  constructor(
    readonly kinds: readonly K[],
    readonly lookups: readonly L[],
    readonly host?: Host<K, L>,
  ) {
    for (const kind of kinds) {
      if (this.byType.has(kind.type)) throw new HoldfastError(`Two kinds have the type ${kind.type}`);
      this.byType.set(kind.type, kind);
    }
  }

  /**
   * As a matter of `identity`, a kind that is lacking fails new work at once, and work that has begun waits.
   *
   * @param hosted Set for a block that a provider serves.
   */
  kindOf(address: string, hosted: Release | undefined): K {
    const type = typeOfAddress(address);
    return (hosted ? this.host?.kind(hosted, type) : this.byType.get(type)) ?? lacking(address, `kind ${type}`);
  }

  lookupOf(address: string, hosted: Release | undefined): L {
    const type = typeOfAddress(address);
    const section = isEphemeral(address) ? 'ephemeral' : 'data';
    const lookup = hosted
      ? this.host?.lookup(hosted, section, type)
      : this.lookups.find((other) => other.type === type);
    return lookup ?? lacking(address, 'such lookup');
  }
}

function lacking(address: string, what: string): never {
  throw new ProblemError('identity', 'UnknownKind', `the stack has ${address}, and this worker has no ${what}`);
}
