// What a name refers to, and where in a document that is written.

import { inModule } from '../model/address.js';
import { type Count, type Key, keysOf } from '../model/keys.js';
import type { Path } from './issues.js';
import type { Selection } from './syntax/ast.js';

export type Namespace =
  | 'var'
  | 'local'
  | 'output'
  | 'module'
  | 'data'
  | 'ephemeral'
  | 'count'
  | 'each'
  | 'self'
  | 'path'
  | 'terraform'
  | 'provider'
  | 'resource';

const ROOTS: Namespace[] = [
  'var',
  'local',
  'output',
  'module',
  'data',
  'ephemeral',
  'count',
  'each',
  'self',
  'path',
  'terraform',
  'provider',
];

/** For a name as its own module writes it. */
export function namespaceOf(name: string): Namespace {
  const [root] = name.split('.', 1);
  return ROOTS.find((candidate) => candidate === root) ?? 'resource';
}

/** An ephemeral resource is a lookup whose result is never recorded. */
export function isLookup(namespace: string | undefined): boolean {
  return namespace === 'data' || namespace === 'ephemeral';
}

export function isEphemeral(full: string): boolean {
  return namespaceOf(splitName(full).name) === 'ephemeral';
}

/** These mean the same in every module. */
const GLOBAL = ['path.root', 'path.cwd', 'terraform.workspace'];

/** The name by which the whole stack knows it. */
export function fullName(module: string | undefined, name: string): string {
  return GLOBAL.includes(name) ? name : inModule(module, name);
}

/** Among the results of lookups, the time and the chance that one operation sees. */
export const MOMENT = 'holdfast.moment';

const SECTIONS: Partial<Record<Namespace, string>> = {
  var: 'variables',
  local: 'locals',
  output: 'outputs',
  module: 'modules',
  data: 'data',
  ephemeral: 'ephemeral',
  provider: 'providers',
};

/** The inverse of `fullName`. A module's key can hold anything, but it ends with a bracket. */
export function splitName(full: string): { module?: string; name: string } {
  const steps = full.split('.');
  const length = isLookup(steps.at(-3)) && (steps.length === 3 || steps.at(-4) !== 'module') ? 3 : 2;
  return { module: steps.slice(0, -length).join('.') || undefined, name: steps.slice(-length).join('.') };
}

export function pathOf(full: string): Path {
  const { module, name } = splitName(full);
  const section = SECTIONS[namespaceOf(name)];
  return pathIn(
    module,
    ...(section ? [section, name.slice(name.indexOf('.') + 1).replace('/', '.')] : ['resources', name]),
  );
}

export function pathIn(module: string | undefined, ...steps: Path): Path {
  return module ? [module, ...steps] : steps;
}

/** Of the two names after a reference, the one that is an attribute: what has several members takes a key first. */
export function attributeIn([first, second]: (string | undefined)[], hasMany: boolean): string | undefined {
  return hasMany ? second : first;
}

/** Of a call's keys, those that a reference can mean. Without this, copies that are wired by index would each depend on all. */
export function selected(count: Count, selection: Selection | undefined, own: Key | undefined): Key[] {
  const key = selection === 'own' ? own : selection?.key;
  const keys = keysOf(count);
  return key !== undefined && key !== null && keys.includes(key) ? [key] : keys;
}
