// From the documents of a submission to the copies of each module, and all that they define.
import { type AddressStep, ANY_KEY, inModule, isModule, parseAddress } from '../../model/address.js';
import { definedEntries, type Json, type JsonObject, own } from '../../model/json.js';
import { type Count, type Key, keysOf, memberAddress } from '../../model/keys.js';
import type { Modules } from '../../model/protocol.js';
import type { Constraint, Definition, Origin } from '../../model/source.js';
import { IDENTIFIER, type ModuleDocument, moduleSchema, REQUIRED } from '../document.js';
import { type Issues, StackError } from '../issues.js';
import { LIMITS } from '../limits.js';
import { pathIn } from '../names.js';
import { parseField } from '../parse-fields.js';
import { type Plain, UNKNOWN } from '../plain.js';
import { didYouMean } from '../suggest.js';
import { providerName } from './providers.js';

/** What a call takes besides the module's inputs. */
const CALL_KEYS = ['source', 'version', 'count', 'for_each', 'depends_on', 'providers'];

export interface Module {
  document: ModuleDocument;
  folder: string;
  /** By the name of the call. */
  children: Map<string, Module>;
}

/** The root module, or one copy of a module that is called. */
export interface ModuleCopy {
  module: Module;
  origin: Origin;
  /** The full name of its call, and the copy that makes that call. */
  call?: { name: string; caller: ModuleCopy };
  /** It stands for the copies of a call whose count is not known, or is within one that does. */
  isPlaceholder: boolean;
}

export interface Call {
  name: string;
  caller: ModuleCopy;
  body: JsonObject;
  count: Count | typeof UNKNOWN;
  outputs: string[];
  copies: ModuleCopy[];
}

/** @throws StackError */
export function readModules(root: ModuleDocument, { folders, documents }: Modules, issues: Issues): Module {
  const parsed = new Map<string, ModuleDocument>();
  const read = (document: ModuleDocument, folder: string, calls: string[]): Module => {
    const address = calls.map((name) => `module.${name}`).join('.');
    const children = Object.entries(document.modules).flatMap(([name, body]): [string, Module][] => {
      const path = pathIn(address, 'modules', name);
      if (!IDENTIFIER.test(name)) throw StackError.at(path, 'expected a name of letters, digits, _ and -');
      if (calls.length >= LIMITS.nesting)
        throw StackError.at(path, `over the limit of ${LIMITS.nesting} levels of modules`);
      const place = own(folders, [...calls, name].join('.'));
      const source = place === undefined ? undefined : own(documents, place);
      if (place === undefined || source === undefined)
        throw StackError.at([...path, 'source'], 'this module was not submitted with the stack');
      const child = parsed.get(place) ?? parseField(moduleSchema, source, [inModule(address, `module.${name}`)]);
      parsed.set(place, child);
      const declared = Object.keys(child.variables);
      for (const input of Object.keys(body).filter((key) => !CALL_KEYS.includes(key) && !declared.includes(key)))
        issues.add([...path, input], `the module has no such variable${didYouMean(input, declared)}`);
      const lacking = declared.filter((input) => child.variables[input] === REQUIRED && !Object.hasOwn(body, input));
      if (lacking.length > 0) issues.add(path, `needs a value for ${lacking.join(', ')}`);
      return [[name, read(child, place, [...calls, name])]];
    });
    return { document, folder, children: new Map(children) };
  };
  return read(root, '.', []);
}

/** Whether the documents have this block or call, whatever keys its address has. */
export function isDeclared(root: Module, address: string): boolean {
  const declares = ({ document, children }: Module, [first, ...rest]: AddressStep[]): boolean => {
    if (!first || !isModule(first)) return !first || own(document.resources, first.name) !== undefined;
    const child = children.get(first.name.slice('module.'.length));
    return child !== undefined && declares(child, rest);
  };
  const steps = parseAddress(address);
  return steps !== undefined && declares(root, steps);
}

/** Every copy of every module, given the counts of the calls that are known so far. */
export class ModuleTree {
  readonly copies: ModuleCopy[] = [];
  readonly calls = new Map<string, Call>();
  readonly values = new Map<string, Plain>([['path.root', '.']]);
  readonly definitions = new Map<string, Definition>([['path.cwd', { template: '${abspath(".")}' }]]);
  readonly constraints = new Map<string, Constraint>();
  private blocks = 0;

  /** @throws StackError */
  constructor(
    root: Module,
    variables: ReadonlyMap<string, Plain>,
    private readonly counts: ReadonlyMap<string, Count>,
  ) {
    this.add({ module: root, origin: originOf(root), isPlaceholder: false });
    for (const [name, value] of variables) this.values.set(name, value);
  }

  private add(copy: ModuleCopy, inputs: (variable: string) => Definition | undefined = () => undefined): void {
    const { module, origin } = copy;
    const { variables, locals, outputs, constraints, resources, data } = module.document;
    const full = (name: string): string => inModule(origin.module, name);
    this.copies.push(copy);
    this.blocks +=
      1 + [resources, data, variables, locals, outputs].reduce((sum, section) => sum + Object.keys(section).length, 0);
    if (this.blocks > LIMITS.declarations)
      throw StackError.at(
        ['modules'],
        `over the limit of ${LIMITS.declarations} blocks, variables, locals and outputs in all copies of all modules`,
      );

    this.values.set(full('path.module'), module.folder);
    for (const [name, fallback] of Object.entries(variables)) {
      const input = inputs(name);
      if (input) this.definitions.set(full(`var.${name}`), input);
      else this.values.set(full(`var.${name}`), fallback === REQUIRED ? UNKNOWN : fallback);
    }
    for (const [name, template] of Object.entries(locals))
      this.definitions.set(full(`local.${name}`), { ...origin, template });
    for (const [key, template] of Object.entries(module.document.providers))
      this.definitions.set(full(providerName(key)), { ...origin, template });
    for (const [name, template] of Object.entries(outputs))
      this.definitions.set(full(`output.${name}`), { ...origin, template });
    for (const [name, { type, nullable, sensitive, ephemeral }] of Object.entries(constraints)) {
      const fallback = own(variables, name.slice('var.'.length)) ?? null;
      const ifNull = nullable ? undefined : fallback === REQUIRED ? null : fallback;
      this.constraints.set(
        full(name),
        Object.fromEntries(
          definedEntries<Json>({
            dialect: origin.dialect,
            type,
            ifNull,
            sensitive: sensitive || undefined,
            ephemeral: ephemeral || undefined,
          }),
        ),
      );
    }
    for (const [name, child] of module.children)
      this.addCall(copy, full(`module.${name}`), child, module.document.modules[name] ?? {});
  }

  private addCall(caller: ModuleCopy, name: string, module: Module, body: JsonObject): void {
    const hasMany = 'count' in body || 'for_each' in body;
    const count = hasMany ? (this.counts.get(name) ?? UNKNOWN) : null;
    const call: Call = { name, caller, body, count, outputs: Object.keys(module.document.outputs), copies: [] };
    this.calls.set(name, call);
    const collection = body.for_each === undefined ? undefined : collectionName(name);
    if (collection) this.definitions.set(collection, { ...caller.origin, template: body.for_each ?? null });

    const keys: (Key | undefined)[] = count === UNKNOWN ? [undefined] : keysOf(count);
    for (const key of keys) {
      const origin = originOf(module, key === undefined ? name + ANY_KEY : memberAddress(name, key));
      const copy = { module, origin, call: { name, caller }, isPlaceholder: caller.isPlaceholder || key === undefined };
      call.copies.push(copy);
      this.add(copy, (variable) => {
        const template = CALL_KEYS.includes(variable) ? undefined : own(body, variable);
        return template === undefined
          ? undefined
          : { ...caller.origin, template, ...(hasMany && { each: { key, collection } }) };
      });
    }
  }
}

/** A call's `for_each` is held as if it were an input, under a name that no variable can have. */
export function collectionName(call: string): string {
  return `${call}.var.for_each`;
}

function originOf({ document }: Module, module?: string): Origin {
  return { ...(module && { module }), ...(document.dialect === 'terraform' && { dialect: 'terraform' }) };
}
