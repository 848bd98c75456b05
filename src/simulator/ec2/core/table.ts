import type { Visibility } from '../../faults/visibility.js';
import { Ec2Error } from '../../protocol/errors.js';
import type { Params } from '../../protocol/params.js';
import type { Kind } from './kinds.js';
import { readTagSpecifications, type Tags } from './tags.js';

export interface Resource {
  readonly id: string;
  /** Its place in the order of creation, which page tokens refer to. */
  readonly serial: number;
  readonly tags: Tags;
  /** Nobody asked for it: it came with the region, a VPC or a launch. */
  implicit: boolean;
}

interface Owner {
  readonly visibility: Visibility;
  newId(prefix: string): string;
}

/** The resources of one kind. `get` and `visible` are subject to lag; `all` and `peek` give the truth. */
export class Table<T extends Resource> {
  private readonly byId = new Map<string, T>();
  private serials = 0;

  constructor(
    readonly kind: Kind,
    private readonly owner: Owner,
  ) {}

  /** The common fields of a new resource. */
  identity(tags: Tags = new Map()): Resource {
    return { id: this.owner.newId(this.kind.idPrefix), serial: this.serials++, tags: new Map(tags), implicit: false };
  }

  implicitIdentity(tags?: Tags): Resource {
    return { ...this.identity(tags), implicit: true };
  }

  /** The common fields of the resource that a create call asks for, with the tags from its `TagSpecification`. */
  identityFrom(params: Params): Resource {
    return this.identity(readTagSpecifications(params, [this.kind.type]).get(this.kind.type));
  }

  add(resource: T): T {
    this.byId.set(resource.id, resource);
    return this.owner.visibility.created(resource);
  }

  delete(resource: T): void {
    this.byId.delete(resource.id);
  }

  all(): T[] {
    return [...this.byId.values()];
  }

  peek(id: string): T | undefined {
    return this.byId.get(id);
  }

  visible(): T[] {
    return this.owner.visibility.allSeen(this.byId.values());
  }

  get(id: string): T {
    const resource = this.owner.visibility.seen(this.byId.get(id));
    if (!resource) throw this.notFound(id);
    return resource;
  }

  /** EC2 names every instance that it does not know, and only the first of any other kind. */
  getAll(ids: readonly string[]): T[] {
    const unknown = ids.filter((id) => !this.owner.visibility.seen(this.byId.get(id)));
    if (unknown.length > 1 && this.kind.type === 'instance') throw this.notFound(unknown.join(', '));
    return ids.map((id) => this.get(id));
  }

  notFound(id: string): Ec2Error {
    return new Ec2Error(this.kind.notFoundCode, `The ${this.kind.type} '${id}' does not exist`);
  }

  /** Refuses one more when `limit` of them exist. */
  checkQuota(limit: number, code: string, counts: (resource: T) => boolean = () => true): void {
    if (this.all().filter(counts).length >= limit) {
      throw new Ec2Error(code, `The maximum number of ${this.kind.type} resources (${limit}) has been reached.`);
    }
  }
}
