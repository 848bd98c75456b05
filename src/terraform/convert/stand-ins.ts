import type { Accessor, Expression } from '../../language/expression/syntax.js';
import type { Json } from '../../model/json.js';
import type { SourceBlock } from '../read/configuration.js';

export interface StandIn {
  /** What it takes the place of. */
  original: string;
  /** Undefined where the user has to give it. */
  value?: Json;
}

/** The variables that take the place of what was left out. */
export class StandIns {
  /** By the name that references use. */
  readonly all = new Map<string, StandIn>();

  constructor(private readonly taken: string[]) {}

  add(wantedName: string, original: string, value?: Json): Expression {
    const base = `var.${wantedName.replace(/\W+/g, '_').slice(-90).replace(/^\d/, '_')}`;
    const isFree = (name: string): boolean =>
      !this.taken.includes(name) && (this.all.get(name)?.original ?? original) === original;
    let name = base;
    for (let number = 2; !isFree(name); number++) name = `${base}_${number}`;
    this.all.set(name, { original, value });
    return { is: 'reference', name };
  }

  /** One variable for each attribute that is read. For a block with many members, it is a list or a map of those. */
  forReference({ type, address, body }: SourceBlock, path: Accessor[]): Expression {
    const [first] = path;
    const isMany = 'count' in body || 'for_each' in body;
    const at = isMany || first?.is === 'splat' ? 1 : 0;
    const step = type === 'local' ? undefined : path[at];
    const name = step?.is === 'attribute' ? `${address}.${step.name}` : address;
    const target = this.add(
      name.replace(/^(data|local)\./, ''),
      isMany && name !== address ? `each member's ${name}` : name,
    );
    const rest = name === address ? path : path.filter((_, index) => index !== at);
    return rest.length > 0 ? { is: 'access', target, path: rest } : target;
  }
}
