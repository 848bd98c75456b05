// Compiles the blocks of a document one by one. What concerns the stack as a whole is in compile.ts.
import { uniq } from 'es-toolkit';
import type { z } from 'zod';
import type { BlockSchema, KindSchema } from '../kinds/schema.js';
import type { Capacity } from '../model/capacity.js';
import { type JsonObject, pick } from '../model/json.js';
import type { Timeouts } from '../model/record.js';
import { compileCapacity } from './capacity.js';
import { type Context, compileChecked, parseSetting, refuseUnknownKeys, usesOf } from './context.js';
import { metaFields } from './document.js';
import type { Template, Use } from './expression/template.js';
import type { Path } from './issues.js';
import { parseField } from './parse-fields.js';
import { type Namespace, namespaceOf, namesUsed } from './references.js';
import { didYouMean } from './suggest.js';

export interface Lookup {
  /** As references spell it: `data.aws_ami.linux`. */
  name: string;
  path: Path;
  kind: BlockSchema;
  templates: JsonObject;
  uses: Use[];
}

export interface Block {
  address: string;
  path: Path;
  kind: KindSchema;
  /** Its arguments, and its `for_each`, which `each.value` needs wherever they are evaluated. */
  templates: JsonObject;
  uses: Use[];
  count?: Template;
  forEach?: Template;
  dependsOn: string[];
  timeouts: Timeouts;
  preventDestroy: boolean;
  rolloutSize: number;
  capacity?: Capacity;
}

export function compileLookup(address: string, kind: BlockSchema, body: JsonObject, context: Context): Lookup {
  const path = ['data', address];
  refuseUnknownKeys(body, Object.keys(kind.schema.shape), path, context.issues);
  return { name: `data.${address}`, path, kind, templates: body, uses: usesOf(body, path, ['var', 'data'], context) };
}

export function compileBlock(address: string, kind: KindSchema, body: JsonObject, context: Context): Block {
  const path = ['resources', address];
  const { issues } = context;
  const argumentNames = Object.keys(kind.schema.shape);
  refuseUnknownKeys(body, [...argumentNames, ...metaNamesOf(kind)], path, issues);

  const meta = <T>(name: string, schema: z.ZodType<T>): T =>
    issues.attempt(() => parseSetting(schema, body[name], [...path, name], context)) ?? schema.parse(undefined);
  const { count = null, for_each: collection = null } = body;
  // Unlike an argument's, this null cannot pass for unset: it would delete every member but one.
  for (const name of ['count', 'for_each']) if (body[name] === null) issues.add([...path, name], 'has no value');
  if (count !== null && collection !== null) issues.add([...path, 'for_each'], 'cannot be set together with count');
  const templates = pick(body, argumentNames);
  const timeouts = meta('timeouts', metaFields.timeouts);
  const capacity = issues.attempt(() => compileCapacity(kind, body, timeouts, path, context));
  const shared: Namespace[] = ['var', 'data', 'resource'];
  const forEach =
    collection === null
      ? undefined
      : issues.attempt(() => compileChecked(collection, [...path, 'for_each'], shared, context));
  const allowed: Namespace[] =
    count !== null ? [...shared, 'count'] : collection !== null ? [...shared, 'each'] : shared;
  const uses = [
    ...(forEach?.uses ?? []),
    ...usesOf(templates, path, allowed, context),
    ...(capacity?.fallbacks ?? []).flatMap((fallback, at) =>
      usesOf(fallback, [...path, 'capacity', 'fallbacks', at], allowed, context),
    ),
  ];
  return {
    address,
    path,
    kind,
    templates: { ...templates, ...pick(body, ['for_each']) },
    uses,
    forEach,
    count:
      count === null
        ? undefined
        : issues.attempt(() => compileChecked(count, [...path, 'count'], ['var', 'data'], context)),
    dependsOn: uniq([...namesUsed(uses, 'resource'), ...statedDependencies(body, path, context)]),
    timeouts,
    capacity,
    preventDestroy: meta('lifecycle', metaFields.lifecycle).prevent_destroy,
    rolloutSize: meta('rollout', metaFields.rollout).batch_size,
  };
}

/** The keys that a block of this kind takes besides its arguments. */
export function metaNamesOf(kind: KindSchema): string[] {
  const names = ['count', 'for_each', ...Object.keys(metaFields)].filter((name) => name !== 'rollout' || kind.rolls);
  return kind.options ? [...names, 'capacity'] : names;
}

function statedDependencies(body: JsonObject, blockPath: Path, { names, issues }: Context): string[] {
  const path = [...blockPath, 'depends_on'];
  const entries = issues.attempt(() => parseField(metaFields.depends_on, body.depends_on, path)) ?? [];
  return entries.flatMap((entry, index) => {
    const name = entry.replace(/^\$\{\s*(.*?)\s*\}$/, '$1');
    // Lookups are resolved before anything is made, so depending on one always holds.
    if (names.has(name) && namespaceOf(name) === 'data') return [];
    if (names.has(name) && namespaceOf(name) === 'resource') return [name];
    const blocks = [...names.keys()].filter((candidate) => namespaceOf(candidate) === 'resource');
    issues.add([...path, index], `${name} is not a block of this stack${didYouMean(name, blocks)}`);
    return [];
  });
}
