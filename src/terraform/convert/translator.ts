// Translates expressions. A stack's are Terraform's, so this changes only what they refer to, and old spellings.

import { chunk } from 'es-toolkit';
import type { BlockSchema } from '../../kinds/schema.js';
import { readableNames } from '../../language/arguments.js';
import { evaluate } from '../../language/expression/evaluate.js';
import { FUNCTIONS, type ReadFile } from '../../language/expression/functions.js';
import { textFrom } from '../../language/expression/pieces.js';
import {
  type Accessor,
  accessed,
  callOf,
  childrenOf,
  type Expression,
  ExpressionError,
  literal,
  mapChildren,
  reference,
  textOf,
} from '../../language/expression/syntax.js';
import { UNKNOWN, type Value } from '../../language/expression/value.js';
import { scopeOf } from '../../language/scope.js';
import { shapesOf } from '../../language/shapes.js';
import { didYouMean } from '../../language/suggest.js';
import { type Json, own } from '../../model/json.js';
import type { SourceBlock } from '../read/configuration.js';
import { expressionOf } from '../read/values.js';
import type { Place } from './findings.js';
import type { Project } from './project.js';
import { accessedWithSets } from './sets.js';
import { parsed } from './spellings.js';
import { StandIns } from './stand-ins.js';

type Call = Expression & { is: 'call' };

export class Translator {
  readonly standIns: StandIns;
  /** Those that something has referred to, by the name that references use. */
  readonly locals = new Map<string, Expression>();
  /** Whether anything reads a file. */
  readsFiles = false;
  private readonly peeked = new Map<string, Value>();
  private readonly peekedWithFiles = new Map<string, Value>();
  private readonly inProgress = new Set<string>();

  constructor(readonly project: Project) {
    this.standIns = new StandIns([...project.variables.keys()]);
  }

  value(written: Json, place: Place): Expression {
    try {
      return this.translate(expressionOf(written), place);
    } catch (error) {
      if (!(error instanceof ExpressionError)) throw error;
      return this.unsupported(place, error.message);
    }
  }

  /** Its value with the variables as they are today, as far as that can be known offline. Files need `readFile`. */
  peek(expression: Expression, readFile?: ReadFile): Value {
    const peeked = readFile ? this.peekedWithFiles : this.peeked;
    const resolve = (name: string): Value => {
      const local = this.locals.get(name);
      if (!local) return this.project.variableValue(name);
      if (!peeked.has(name)) {
        // A cycle finds this, and is reported when the stack is checked.
        peeked.set(name, UNKNOWN);
        peeked.set(name, this.peek(local, readFile));
      }
      return peeked.get(name) ?? null;
    };
    try {
      return evaluate(expression, { ...scopeOf({}, {}), resolve, ...(readFile && { readFile }) });
    } catch (error) {
      if (error instanceof ExpressionError) return UNKNOWN;
      throw error;
    }
  }

  /** The names that these refer to, through locals too. */
  reach(expressions: Expression[]): Set<string> {
    const names = new Set<string>();
    const visit = (expression: Expression | undefined): void => {
      if (expression?.is === 'reference' && !names.has(expression.name)) {
        names.add(expression.name);
        visit(this.locals.get(expression.name));
      } else if (expression) childrenOf(expression).forEach(visit);
    };
    expressions.forEach(visit);
    return names;
  }

  region(): Expression | undefined {
    const { provider, givenRegion } = this.project;
    const given = givenRegion === undefined ? undefined : literal(givenRegion);
    if (!provider?.body.region) return given;
    const stated = this.once('region', () =>
      this.value(provider.body.region ?? null, { block: provider, path: ['region'] }),
    );
    const value = stated && this.peek(stated);
    return typeof value === 'string' && value !== '' ? stated : (given ?? stated);
  }

  translate(expression: Expression, place: Place): Expression {
    const inner = (child: Expression): Expression => this.translate(child, place);
    if (expression.is === 'reference') return this.reference(expression.name, [], place);
    if (expression.is === 'call') return this.call(expression, place);
    if (expression.is === 'template') return textFrom(expression.parts.map(inner));
    if (expression.is === 'access' && expression.target.is === 'reference') {
      const path = expression.path.map((step) => (step.is === 'index' ? { ...step, key: inner(step.key) } : step));
      return this.reference(expression.target.name, path, place);
    }
    return mapChildren(expression, inner);
  }

  private call(call: Call, place: Place): Expression {
    const { name, spreads } = call;
    const size =
      name === 'length' && (place.path[0] === 'count' || place.block.type === 'local') && this.sizeOf(call.args[0]);
    if (size) return size;
    const args = call.args.map((arg) => this.translate(arg, place));
    const [first] = args;
    if (name === 'list' && !spreads) return { is: 'list', items: args };
    if (name === 'map' && !spreads && args.length % 2 === 0) {
      return { is: 'object', entries: chunk(args, 2).flatMap(([key, value]) => (key && value ? [[key, value]] : [])) };
    }
    // A path can start with ~ as it is, and a stack marks nothing as sensitive.
    if (first && ['pathexpand', 'sensitive', 'nonsensitive'].includes(name)) return first;
    if (first && name === 'tostring' && textOf(first) !== undefined) return first;
    if (first?.is === 'call' && name === 'toset' && first.name === name) return first;
    const builtin = own(FUNCTIONS, name);
    this.readsFiles ||= builtin?.readsFile ?? false;
    return builtin ? { ...call, args } : this.unsupported(place, `the function ${name} is not supported`, name);
  }

  /** A count cannot depend on a resource, but the number of a block's members is known without it. */
  private sizeOf(list: Expression | undefined): Expression | undefined {
    if (list?.is === 'call' && ['keys', 'values'].includes(list.name)) return this.sizeOf(list.args[0]);
    if (list?.is === 'access') return list.path[0]?.is === 'splat' ? this.sizeOf(list.target) : undefined;
    const block = list?.is === 'reference' ? this.project.named.get(list.name) : undefined;
    if (block?.type !== 'resource') return undefined;
    const { count, for_each: collection } = block.body;
    return this.once(block.address, () => {
      if (count !== undefined) return this.value(count, { block, path: ['count'] });
      if (collection === undefined) return undefined;
      return this.sizeOf(parsed(collection)) ?? callOf('length', this.value(collection, { block, path: ['for_each'] }));
    });
  }

  private reference(name: string, path: Accessor[], place: Place): Expression {
    const { project } = this;
    const [root = '', member] = name.split('.');
    if (place.iterators?.includes(root) && (member === 'key' || member === 'value')) {
      return accessed({ is: 'bound', name: member === 'key' ? `${root}_key` : root }, path);
    }
    if (root === 'count' || root === 'each') return accessed(reference(name), path);
    if (name === 'path.module' || name === 'path.root') return literal('.');
    if (name === 'terraform.workspace') {
      project.findings.notice(place, 'terraform.workspace has become a variable, whose value is "default"');
      return this.standIns.add('workspace', name, 'default');
    }

    const block = project.named.get(name);
    if (!block) {
      // Many unknown names would each take a search for the nearest.
      if (project.findings.isFull) return literal(null);
      const known = [...project.named.keys()].filter((candidate) => candidate.startsWith(`${root}.`));
      const fault = root === 'path' ? 'is not supported: use path.module' : `does not exist${didYouMean(name, known)}`;
      return this.unsupported(place, `${name} ${fault}`);
    }
    if (block.type === 'variable') {
      const { fault, type } = project.variables.get(name) ?? {};
      if (fault && !project.credentials.has(name)) project.findings.addFault(fault);
      return accessedWithSets(reference(name), type, path);
    }
    if (project.leftOut.has(name) || project.credentials.has(name)) return this.standIns.forReference(block, path);
    if (block.type === 'local') {
      return accessed(
        this.local(name, () => this.value(block.body.value ?? null, { block, path: [] })),
        path,
      );
    }
    const kind = project.kindOf(block);
    return kind ? this.member(block, kind, path, place) : this.otherLookup(block, path);
  }

  private local(name: string, translate: () => Expression): Expression {
    const expression = this.locals.get(name) ?? this.once(name, translate);
    if (expression) this.locals.set(name, expression);
    return reference(name);
  }

  private member(block: SourceBlock, kind: BlockSchema, written: Accessor[], place: Place): Expression {
    const isMany = 'count' in block.body || 'for_each' in block.body;
    const at = isMany || written[0]?.is === 'splat' ? 1 : 0;
    const step = written[at];
    const target = reference(this.project.stackNameOf(block));
    if (step?.is !== 'attribute') return accessed(target, written);

    const name = step.name === 'tags_all' ? 'tags' : step.name;
    if (!(block.type === 'data' ? Object.keys(kind.attributes) : readableNames(kind)).includes(name)) {
      this.project.findings.fault(place, `the attribute ${name} of ${block.address} is not supported`);
      return this.standIns.forReference(block, written);
    }
    const head = [...written.slice(0, at), { ...step, name }];
    const rest = written.slice(at + 1);
    // Its IDs were a set, and so in alphabetical order.
    if (block.labels[0] === 'aws_subnet_ids') return accessed(callOf('toset', accessed(target, head)), rest);
    // In Terraform a nested block is a list even where there can be only one.
    const isListOfOne = own(shapesOf(kind), name)?.is === 'block' && rest[0]?.is === 'index';
    return accessed(target, [...head, ...rest.slice(isListOfOne ? 1 : 0)]);
  }

  /** Two lookups need no call to AWS. Any other that Holdfast lacks matters only now that something reads it. */
  private otherLookup(block: SourceBlock, path: Accessor[]): Expression {
    const { labels, body } = block;
    const [type, name] = labels;
    const attribute = path[0]?.is === 'attribute' ? path[0].name : '';
    const isPlainRegion = type === 'aws_region' && Object.keys(body).length === 0;
    const region = isPlainRegion && ['name', 'id', 'region'].includes(attribute) && this.region();
    if (region) return region;

    const template = type === 'template_file' && attribute === 'rendered' && parsed(body.template);
    if (template && template.is === 'call' && template.name === 'file') {
      const local = `local.${name}_rendered`;
      const [vars = {}] = [body.vars].flat();
      const place = { block, path: [] };
      const render = (): Expression =>
        this.call({ is: 'call', name: 'templatefile', args: [...template.args, parsed(vars) ?? literal(null)] }, place);
      if (!this.project.named.has(local)) return this.local(local, render);
    }
    if (block.type === 'data') this.project.findings.fault({ block, path: [] }, `the lookup ${type} is not supported`);
    return this.standIns.forReference(block, path);
  }

  private unsupported(place: Place, message: string, ...words: string[]): Expression {
    this.project.findings.fault(place, message);
    const where = [place.block.address, ...place.path].join('.');
    return this.standIns.add([where, ...words].join('.'), words.length > 0 ? `${words.join()}(…) in ${where}` : where);
  }

  /** Undefined where the work leads back to itself. */
  private once<T>(name: string, work: () => T): T | undefined {
    if (this.inProgress.has(name)) return undefined;
    this.inProgress.add(name);
    try {
      return work();
    } finally {
      this.inProgress.delete(name);
    }
  }
}
