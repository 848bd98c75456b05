// Which member an argument takes its value from. An unknown value does not say, so the argument is evaluated again
// with a marker in the place of each value that the apply has yet to bring about.

import type { Block } from '../language/blocks.js';
import type { Scope } from '../language/expression/evaluate.js';
import { compileTemplate } from '../language/expression/template.js';
import { isKnown, type Value, type ValueMap } from '../language/expression/value.js';
import { StackError } from '../language/issues.js';
import { gathered, memberScopes } from '../language/members.js';
import { namesUsed } from '../language/references.js';
import { scopeOf } from '../language/scope.js';
import { equal, stringsIn } from '../model/json.js';
import { groupBy } from '../model/lists.js';
import { memberValue } from '../model/record.js';
import type { Draft, Drafts, PlanInput } from './draft.js';

/** Between two characters that Unicode reserves for a program's own use, the index of a draft. */
const MARKERS = /\uFDD0(\d+)\uFDD1/g;

const markerOf = (index: number): string => `\uFDD0${index}\uFDD1`;

type Evaluator = (draft: Draft) => Value | undefined;

export class Tracer {
  private readonly blocks: Map<string, Block>;
  private readonly evaluators = new Map<string, Evaluator>();
  private scope?: Scope;

  constructor(
    private readonly input: PlanInput,
    private readonly drafted: Drafts,
  ) {
    this.blocks = new Map(input.stack.blocks.map((block) => [block.address, block]));
  }

  /** The member of which this argument, on that option, is a plain copy of a value yet to come. */
  sourceOf(draft: Draft, argument: string, option = 1): Draft | undefined {
    const value = this.evaluate(draft, argument, option);
    const [index] = indexesIn(value);
    return index !== undefined && value === markerOf(index) ? this.drafted.drafts[index] : undefined;
  }

  /** All the members whose values this argument waits for. Undefined where an expression hides that. */
  sourcesIn(draft: Draft, argument: string, option = 1): Draft[] | undefined {
    const value = this.evaluate(draft, argument, option);
    const indexes = indexesIn(value);
    if (value === undefined || (indexes.length === 0 && draft.desired?.unknown.includes(argument))) return undefined;
    return indexes.flatMap((index) => this.drafted.drafts[index] ?? []);
  }

  /** The same for all of its arguments. */
  sourcesOf(draft: Draft): Draft[] | undefined {
    const sources = Object.keys(draft.kind.schema.shape).map((argument) => this.sourcesIn(draft, argument));
    return sources.includes(undefined) ? undefined : sources.flatMap((some) => some ?? []);
  }

  private evaluate(draft: Draft, argument: string, option: number): Value | undefined {
    const name = `${draft.address} ${argument} ${option}`;
    const evaluator = this.evaluators.get(name) ?? this.compile(draft.address, argument, option);
    this.evaluators.set(name, evaluator);
    try {
      return evaluator(draft);
    } catch (error) {
      // A function has refused a marker.
      if (error instanceof StackError) return undefined;
      throw error;
    }
  }

  private compile(address: string, argument: string, option: number): Evaluator {
    const block = this.blocks.get(address);
    if (!block) return () => undefined;
    const templates = { ...block.templates, ...block.capacity?.fallbacks[option - 2] };
    const template = compileTemplate(templates[argument] ?? null, block.path);
    if (namesUsed(template.uses, 'resource', 'local', 'each').length === 0) return () => null;
    this.scope ??= this.markedScope();
    const scopeFor = memberScopes(this.scope, compileTemplate(templates.for_each ?? null, block.path));
    return ({ key }) => template.evaluate(scopeFor(key));
  }

  private markedScope(): Scope {
    const { stack, lookups } = this.input;
    const { drafts, counts } = this.drafted;
    const members = drafts.flatMap((draft, index) => (draft.value ? [{ draft, marker: markerOf(index) }] : []));
    const byBlock = new Map(groupBy(members, ({ draft }) => draft.address).map((all) => [all[0].draft.address, all]));
    const values: ValueMap = { ...stack.variables, ...lookups };
    for (const [address, count] of counts) {
      const marked = (byBlock.get(address) ?? []).map(({ draft, marker }) => markedValue(draft, marker));
      values[address] = gathered(count, marked);
    }
    return scopeOf(values, stack.readFile);
  }
}

function markedValue({ action, member, value = {} }: Draft, marker: string): ValueMap {
  if (!action) return value;
  const present = member && memberValue(member);
  const isToCome = (name: string, after: Value | undefined): boolean =>
    !isKnown(after) || (present !== undefined && !equal(present[name] ?? null, after));
  return Object.fromEntries(
    Object.entries(value).map(([name, after]) => [name, isToCome(name, after) ? marker : after]),
  );
}

function indexesIn(value: Value | undefined): number[] {
  const texts = isKnown(value) ? stringsIn(value) : [];
  return texts.flatMap((text) => [...text.matchAll(MARKERS)].map(([, index]) => Number(index)));
}
