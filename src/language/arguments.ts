import { createHash } from 'node:crypto';
import { uniq } from 'es-toolkit';
import type { BlockSchema, KindSchema } from '../kinds/schema.js';
import { definedEntries, type Json, type JsonObject } from '../model/json.js';
import type { Key } from '../model/keys.js';
import { isTagMap } from '../model/paths.js';
import type { Args, Member } from '../model/record.js';
import type { Scope } from './expression/evaluate.js';
import { compileTemplate, kept, type Template } from './expression/template.js';
import { isKnown, isMap, UNKNOWN, type Value, type ValueMap } from './expression/value.js';
import { Issues, type Path } from './issues.js';
import { memberScopes } from './members.js';
import { parsePartlyKnown } from './parse-fields.js';
import { namesUsed } from './references.js';

/** A member's arguments as far as they are known. */
export interface Desired {
  args: Args;
  /** The names of those that are set, to a value not known yet. */
  unknown: string[];
  /** In a block with `capacity`, the arguments of each option after the first. */
  fallbacks?: Desired[];
  /** The names of those whose value, for a new member, depends on the option that gives it. */
  open?: string[];
}

export interface ArgumentOptions {
  kind: BlockSchema & Pick<KindSchema, 'secret' | 'normalise'>;
  path: Path;
  templates: JsonObject;
  scope: Scope;
  stackTags?: Record<string, string>;
  /** Templates that take the place of the block's own, and where they are written. */
  overrides?: { path: Path; templates: JsonObject };
  /** Gives secret arguments as they are, and not as digests. Only the call that sends them needs that. */
  revealSecrets?: boolean;
}

export function digestOf(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 32);
}

/** How plans and records hold a secret argument. */
export function concealed(text: string): string {
  return `sha256:${digestOf(text)}`;
}

/**
 * Returns a function that gives each member's arguments in normal form, or throws a StackError. Those that do not
 * depend on `count.index` or `each` are worked out only once.
 */
export function argumentsOf(options: ArgumentOptions): (key: Key | typeof UNKNOWN) => Desired {
  const { kind, path, overrides, scope, stackTags = {}, revealSecrets } = options;
  const templates = { ...options.templates, ...overrides?.templates };
  const pathOf = (name: string): Path => [...(overrides && name in overrides.templates ? overrides.path : path), name];
  const fields = Object.entries(kind.schema.shape).map(([name, schema]) => {
    const template = compileTemplate(templates[name] ?? null, pathOf(name));
    const parse = (memberScope: Scope): Value | undefined => {
      const written = template.evaluate(memberScope);
      const value = isTagMap(name) && (written === null || isMap(written)) ? { ...stackTags, ...written } : written;
      const parsed = parsePartlyKnown(schema, value, pathOf(name));
      const conceal = typeof parsed === 'string' && kind.secret?.includes(name) && !revealSecrets;
      if (conceal) return concealed(parsed);
      // Members share most of their tags, which have limits of their own.
      return isTagMap(name) ? parsed : kept(parsed, scope, pathOf(name));
    };
    return { name, parse: variesByMember(template) ? parse : once(parse) };
  });

  const scopeFor = memberScopes(scope, compileTemplate(templates.for_each ?? null, [...path, 'for_each']));
  return (key) => {
    const memberScope = scopeFor(key);
    const issues = new Issues();
    const known: [string, Json][] = [];
    const unknown: string[] = [];
    for (const { name, parse } of fields) {
      const value = issues.attempt(() => parse(memberScope));
      if (!isKnown(value)) unknown.push(name);
      else if (value !== undefined) known.push([name, value]);
    }
    issues.throwIfAny();
    const args = Object.fromEntries(known);
    const isSet = (name: string): boolean => name in args || unknown.includes(name);
    for (const [name, message] of kind.check?.(args, isSet) ?? []) issues.add(pathOf(name), message);
    issues.throwIfAny();
    return { args: Object.fromEntries(definedEntries({ ...args, ...kind.normalise?.(args) })), unknown };
  };
}

/** The names that a reference to a member of this kind can read. */
export function readableNames(kind: BlockSchema): string[] {
  return uniq([...Object.keys(kind.attributes), ...Object.keys(kind.schema.shape)]);
}

/** What a reference sees of a member that does not exist yet. */
export function promisedValue(
  kind: KindSchema,
  { args: own, unknown: ownUnknown, open = [] }: Desired,
  replaced?: Member,
): ValueMap {
  const args = Object.fromEntries(Object.entries(own).filter(([name]) => !open.includes(name)));
  const unknown = [...ownUnknown, ...open];
  const known = { ...args, ...kind.predict?.(args, replaced) };
  const isOpen = (name: string): boolean => name in kind.attributes || unknown.includes(name);
  return Object.fromEntries(readableNames(kind).map((name) => [name, known[name] ?? (isOpen(name) ? UNKNOWN : null)]));
}

function variesByMember(template: Template): boolean {
  return namesUsed(template.uses, 'count', 'each').length > 0;
}

function once<T>(work: (scope: Scope) => T): (scope: Scope) => T {
  let done: { result: T } | undefined;
  return (scope) => {
    done ??= { result: work(scope) };
    return done.result;
  };
}
