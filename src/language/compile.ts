import type { Catalog } from '../kinds/catalog.js';
import type { BlockSchema } from '../kinds/schema.js';
import { orderGraph } from '../model/graph.js';
import { definedEntries, type Json, type JsonObject, withoutUndefined } from '../model/json.js';
import { formatDuration } from '../model/profile.js';
import type { FailurePolicy, Submission } from '../model/protocol.js';
import { readableNames } from './arguments.js';
import { type Block, compileBlock, compileLookup, type Lookup } from './blocks.js';
import { type Context, parseSetting, usesOf } from './context.js';
import {
  documentSchema,
  IDENTIFIER,
  REQUIRED,
  type StackDocument,
  settingFields,
  submissionSchema,
} from './document.js';
import type { ReadFile } from './expression/functions.js';
import type { Use } from './expression/template.js';
import { UNKNOWN } from './expression/value.js';
import { Issues, type Path, StackError } from './issues.js';
import { checkExtent, extentCheck, LIMITS } from './limits.js';
import { compileLocals } from './locals.js';
import { parseField } from './parse-fields.js';
import { kindNamed, namesUsed } from './references.js';
import { rehearse } from './rehearse.js';
import { scopeOf } from './scope.js';
import { didYouMean } from './suggest.js';

export interface CompiledStack {
  catalog: Catalog;
  name: string;
  region: string;
  /** Unset where the stack states none. */
  deadlineMs?: number;
  /** The longest chain of stated timeouts, which a default deadline has to allow for. */
  timeoutChainMs: number;
  onFailure: FailurePolicy;
  ttlMs?: number;
  startNew: boolean;
  tags: Record<string, string>;
  /** The values of variables and the templates of locals, by the names that references use: `var.size`. */
  variables: JsonObject;
  readFile: ReadFile;
  /** These two are in dependency order. */
  lookups: Lookup[];
  blocks: Block[];
  outputs: { templates: JsonObject; uses: Use[] };
}

/**
 * Checks all that can be checked offline. The paths of issues are those of the document or, for the rest of the
 * submission, start with `options`.
 *
 * @param readFile Reads what `file()` names. By default that has to be part of the submission.
 * @param isOutline Takes required variables that have no value as unknown. The result is then not for planning.
 * @throws StackError
 */
export function compileStack(
  catalog: Catalog,
  submission: Submission,
  readFile?: ReadFile,
  isOutline = false,
): CompiledStack {
  const parts = [submission.document, submission.variables, submission.files];
  checkExtent(parts);
  // A program's stack is checked as the worker will receive it.
  const [sent, given, files] = parts.map(withoutUndefined);
  const received = { ...submission, document: sent ?? {}, variables: given, files };
  const options = parseField(submissionSchema, received, ['options']);
  const document = parseField(documentSchema, options.document, []);
  if (Object.keys(document.resources).length + Object.keys(document.data).length > LIMITS.blocks) {
    throw StackError.at(['resources'], `over the limit of ${LIMITS.blocks} blocks in a stack`);
  }

  const issues = new Issues();
  const variables: JsonObject = {
    ...bindVariables(document.variables, options.variables, issues),
    ...Object.fromEntries(Object.entries(document.locals).map(([name, source]) => [`local.${name}`, source])),
  };
  const unset = Object.keys(document.variables).filter((name) => variables[`var.${name}`] === REQUIRED);
  for (const name of isOutline ? [] : unset)
    issues.add(['variables', name], 'has no value: give it one with --var or --var-file');
  const unknowns = Object.fromEntries(unset.map((name): [string, typeof UNKNOWN] => [`var.${name}`, UNKNOWN]));
  const lookupKinds = resolveKinds(document, 'data', catalog.lookups, issues);
  const blockKinds = resolveKinds(document, 'resources', catalog.kinds, issues);
  issues.throwIfAny();

  const names = new Map<string, string[] | undefined>([
    ...['count.index', 'each.key', 'each.value', ...Object.keys(variables)].map((name): [string, undefined] => [
      name,
      undefined,
    ]),
    ...lookupKinds.map(({ address, kind }): [string, string[]] => [`data.${address}`, Object.keys(kind.attributes)]),
    ...blockKinds.map(({ address, kind }): [string, string[]] => [address, readableNames(kind)]),
  ]);
  const scope = scopeOf({ ...variables, ...unknowns }, readFile ? counted(readFile, parts) : options.files);
  const keyed = new Set(blockKinds.filter(({ body }) => 'for_each' in body).map(({ address }) => address));
  const outer: Context = { names, keyed, locals: new Map(), scope, issues };
  const context: Context = { ...outer, locals: compileLocals(document.locals, outer) };
  const lookups = lookupKinds.map(({ address, kind, body }) => compileLookup(address, kind, body, context));
  const blocks = blockKinds.map(({ address, kind, body }) => compileBlock(address, kind, body, context));
  const outputUses = usesOf(document.outputs, ['outputs'], ['var', 'data', 'resource'], context);
  const settings = parseSettings(document, context);

  const deadlineMs = options.deadline ?? settings.deadlineMs;
  const orderedBlocks = inOrder(blocks, (block) => [block.address, block.dependsOn]).map((block) =>
    withImpliedArguments(block, blocks),
  );
  const stack: CompiledStack = {
    ...settings,
    catalog,
    deadlineMs,
    timeoutChainMs: longestTimeoutChain(orderedBlocks),
    onFailure: options.onFailure ?? settings.onFailure,
    startNew: options.startNew,
    variables,
    readFile: scope.readFile,
    lookups: inOrder(lookups, (lookup) => [lookup.name, namesUsed(lookup.uses, 'data')]),
    blocks: orderedBlocks,
    outputs: { templates: document.outputs, uses: outputUses },
  };
  checkTimeouts(stack, issues);
  rehearse(stack, issues, unknowns);
  issues.throwIfAny();
  return stack;
}

/** Each file that is read will be submitted with the stack, and so counts towards its size. */
function counted(readFile: ReadFile, submitted: unknown[]): ReadFile {
  const check = extentCheck();
  for (const part of submitted) check(part);
  const paths = new Set<string>();
  return (path) => {
    const text = readFile(path);
    if (!paths.has(path)) check({ [path]: text }, ` once file("${path}") is read`);
    paths.add(path);
    return text;
  };
}

function bindVariables(defaults: Record<string, Json>, given: Record<string, Json>, issues: Issues): JsonObject {
  const declared = Object.keys(defaults);
  for (const name of Object.keys(given).filter((candidate) => !Object.hasOwn(defaults, candidate))) {
    issues.add(['options', 'variables', name], `the stack has no such variable${didYouMean(name, declared)}`);
  }
  for (const [name, value] of Object.entries(defaults)) {
    if (/(?<!\$)\$\{\s*(var|local|data|aws_\w+)\./.test(JSON.stringify(value))) {
      issues.add(['variables', name], 'a variable is a plain value, and cannot refer to anything');
    }
  }
  return Object.fromEntries(Object.entries({ ...defaults, ...given }).map(([name, value]) => [`var.${name}`, value]));
}

function resolveKinds<K extends BlockSchema>(
  document: StackDocument,
  section: 'data' | 'resources',
  kinds: readonly K[],
  issues: Issues,
): { address: string; kind: K; body: JsonObject }[] {
  return Object.entries(document[section]).flatMap(([address, body]) => {
    const kind = kindNamed(address, kinds, IDENTIFIER);
    if (typeof kind !== 'string') return [{ address, kind, body }];
    issues.add([section, address], kind);
    return [];
  });
}

type Settings = Pick<CompiledStack, 'name' | 'region' | 'deadlineMs' | 'onFailure' | 'ttlMs' | 'tags'>;

/** Throws every issue found so far, as what follows needs sound blocks and settings. */
function parseSettings(document: StackDocument, context: Context): Settings {
  const { issues } = context;
  for (const [name, schema] of Object.entries(settingFields)) {
    const source: JsonObject = document;
    issues.attempt(() => parseSetting<unknown>(schema, source[name], [name], context));
  }
  issues.throwIfAny();
  return {
    name: parseSetting(settingFields.name, document.name, [], context),
    region: parseSetting(settingFields.region, document.region, [], context),
    deadlineMs: parseSetting(settingFields.deadline, document.deadline, [], context),
    onFailure: parseSetting(settingFields.on_failure, document.on_failure, [], context),
    ttlMs: parseSetting(settingFields.ttl, document.ttl, [], context),
    tags: parseSetting(settingFields.tags, document.tags, [], context),
  };
}

function inOrder<T extends { path: Path }>(items: T[], edges: (item: T) => [name: string, needs: string[]]): T[] {
  const byName = new Map(items.map((item) => [edges(item)[0], item]));
  const { order, cycle } = orderGraph(new Map(items.map(edges)));
  if (cycle) throw StackError.at(byName.get(cycle[0] ?? '')?.path ?? [], `a cycle: ${cycle.join(' → ')}`);
  return order.flatMap((name) => byName.get(name) ?? []);
}

function withImpliedArguments(block: Block, all: Block[]): Block {
  const isRead = (attribute: string): boolean =>
    all.some(({ uses }) =>
      uses.some(
        (use) => use.is === 'reference' && use.name === block.address && (use.attribute ?? attribute) === attribute,
      ),
    );
  const implied = Object.entries(block.kind.whenRead ?? {}).flatMap(([attribute, args]) =>
    isRead(attribute) ? Object.entries(args) : [],
  );
  return { ...block, templates: { ...block.templates, ...Object.fromEntries(implied) } };
}

function longestTimeoutChain(ordered: Block[]): number {
  const chains = new Map<string, number>();
  for (const { address, dependsOn, timeouts } of ordered) {
    const before = Math.max(0, ...dependsOn.map((name) => chains.get(name) ?? 0));
    chains.set(address, before + Math.max(timeouts.create ?? 0, timeouts.update ?? 0));
  }
  return Math.max(0, ...chains.values());
}

/** `timeouts.delete` is exempt: it also bounds a destroy and a compensation, which no deadline covers. */
function checkTimeouts({ blocks, deadlineMs = Infinity }: CompiledStack, issues: Issues): void {
  for (const { path, timeouts, capacity } of blocks) {
    if (capacity?.minCount !== undefined && timeouts.create === deadlineMs) {
      issues.add(
        [...path, 'timeouts', 'create'],
        'with min_count has to end before the deadline, to leave time for the rest',
      );
    }
    for (const [name, ms] of definedEntries({ create: timeouts.create, update: timeouts.update })) {
      if (ms <= deadlineMs) continue;
      issues.add(
        [...path, 'timeouts', name],
        `${formatDuration(ms)} is beyond the deadline of ${formatDuration(deadlineMs)}`,
      );
    }
  }
}
