import type { BlockSchema } from '../kinds/schema.js';
import { own } from '../model/json.js';
import { FUNCTIONS } from './expression/functions.js';
import type { Use } from './expression/template.js';
import type { Issues } from './issues.js';
import { didYouMean } from './suggest.js';

export type Namespace = 'var' | 'local' | 'count' | 'each' | 'data' | 'resource';

const ROOTS: Namespace[] = ['var', 'local', 'count', 'each', 'data'];

export function namespaceOf(reference: string): Namespace {
  const [root] = reference.split('.');
  return ROOTS.find((candidate) => candidate === root) ?? 'resource';
}

export function namesUsed(uses: readonly Use[], ...namespaces: Namespace[]): string[] {
  const references = uses.filter((use) => use.is === 'reference' && namespaces.includes(namespaceOf(use.name)));
  return [...new Set(references.map((use) => use.name))];
}

/** Adds what the locals among `uses` use in their turn, as if that stood where the local does. */
export function withIndirectUses(uses: Use[], locals: ReadonlyMap<string, Use[]>): Use[] {
  const all = new Map<string, Use>();
  for (const use of uses) {
    for (const inner of (use.is === 'reference' && locals.get(use.name)) || []) {
      const identity = [inner.name, inner.is === 'call' ? inner.text : inner.attribute].join();
      if (!all.has(identity)) all.set(identity, { ...inner, path: use.path });
    }
  }
  return [...uses, ...all.values()];
}

/** Every name that a reference can start with, and the attributes that it has. A variable's are not fixed. */
export type Names = ReadonlyMap<string, readonly string[] | undefined>;

const PLURALS: Record<Exclude<Namespace, 'local' | 'count' | 'each'>, string> = {
  var: 'a variable',
  data: 'a lookup',
  resource: 'a resource',
};

/** Checks names without evaluating anything, so that a branch not taken today is checked too. */
export function checkUses(uses: readonly Use[], names: Names, allowed: Namespace[], issues: Issues): void {
  for (const use of uses) {
    if (issues.has(use.path)) continue;
    const fault = use.is === 'call' ? callFault(use.name) : referenceFault(use, names, allowed);
    if (fault) issues.add(use.path, fault);
  }
}

function callFault(name: string): string | undefined {
  return own(FUNCTIONS, name) ? undefined : `unknown function "${name}"${didYouMean(name, Object.keys(FUNCTIONS))}`;
}

function referenceFault(use: Use & { is: 'reference' }, names: Names, allowed: Namespace[]): string | undefined {
  const { name, attribute } = use;
  if (!names.has(name)) return `${name} does not exist${didYouMean(name, [...names.keys()])}`;
  const namespace = namespaceOf(name);
  // A local can stand anywhere. What it uses is checked in its place.
  if (namespace !== 'local' && !allowed.includes(namespace)) {
    return namespace === 'count' || namespace === 'each'
      ? `${name} has a value only in the arguments of a block with ${namespace === 'count' ? 'a count' : 'for_each'}`
      : `cannot depend on ${PLURALS[namespace]} (${name}): its value is needed before that is known`;
  }
  const attributes = names.get(name);
  if (attribute === undefined || !attributes || attributes.includes(attribute)) return undefined;
  return `${name} has no attribute "${attribute}"${didYouMean(attribute, attributes)}`;
}

/** Finds the kind that an address such as `aws_vpc.main` names, or says why there is none. */
export function kindNamed<K extends BlockSchema>(
  address: string,
  kinds: readonly K[],
  namePattern: RegExp,
): K | string {
  const [type = '', ...name] = address.split('.');
  if (!namePattern.test(name.join('.')))
    return 'expected TYPE.NAME, such as aws_vpc.main, with a name of letters, digits, _ and -';
  const types = kinds.map((kind) => kind.type);
  const hasKin = types.some((other) => other.split('_')[0] === type.split('_')[0]);
  const hint = hasKin ? didYouMean(type, types) : "; if it is a kind of your team's own, load that with --kinds";
  return kinds[types.indexOf(type)] ?? `unknown type "${type}"${hint}`;
}
