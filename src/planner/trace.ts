// Which member an argument takes its value from. An unknown value does not say, so the argument is evaluated again
// with a marker in the place of each value that the apply has yet to bring about.

import { StackError } from '../language/issues.js';
import { Evaluation } from '../language/passes/evaluation.js';
import { gathered, memberScopes } from '../language/passes/members.js';
import { isKnown, type Plain, type PlainMap } from '../language/plain.js';
import { compileTemplate } from '../language/template.js';
import { toPlain } from '../language/values/plain.js';
import { equal, stringsIn } from '../model/json.js';
import { groupBy } from '../model/lists.js';
import { memberValue } from '../model/record.js';
import type { Draft, Drafts } from './draft.js';

/** Between two characters that Unicode reserves for a program's own use, the index of a draft. */
const MARKERS = /\uFDD0(\d+)\uFDD1/g;

const markerOf = (index: number): string => `\uFDD0${index}\uFDD1`;

type Evaluator = (draft: Draft) => Plain | undefined;

export class Tracer {
  private readonly evaluators = new Map<string, Evaluator>();
  private evaluation?: Evaluation;

  constructor(private readonly drafted: Drafts) {}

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

  private evaluate(draft: Draft, argument: string, option: number): Plain | undefined {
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
    const block = this.drafted.pass.stack.blockAt.get(address);
    if (!block) return () => undefined;
    const fallback = block.capacity?.fallbacks[option - 2]?.[argument];
    if (fallback === undefined && block.blocksReadBy(argument).length === 0) return () => null;
    const template = compileTemplate(
      fallback === undefined ? (block.templates[argument] ?? null) : fallback,
      block.path,
    );
    this.evaluation ??= this.markedEvaluation();
    const scopesFor = memberScopes(this.evaluation, block);
    return ({ key }) =>
      toPlain(template.evaluate(scopesFor(key, fallback === undefined ? undefined : block.capacity?.origin)));
  }

  private markedEvaluation(): Evaluation {
    const { drafts, counts, pass } = this.drafted;
    const members = drafts.flatMap((draft, index) => (draft.value ? [{ draft, marker: markerOf(index) }] : []));
    const values = new Map(pass.values);
    for (const block of groupBy(members, ({ draft }) => draft.address)) {
      const { address } = block[0].draft;
      values.set(
        address,
        gathered(
          counts.get(address) ?? null,
          block.map(({ draft, marker }) => markedValue(draft, marker)),
        ),
      );
    }
    return new Evaluation({ ...pass.evaluation.world, values });
  }
}

function markedValue({ action, member, value = {} }: Draft, marker: string): PlainMap {
  if (!action) return value;
  const present = member && memberValue(member);
  const isToCome = (name: string, after: Plain | undefined): boolean =>
    !isKnown(after) || (present !== undefined && !equal(present[name] ?? null, after));
  return Object.fromEntries(
    Object.entries(value).map(([name, after]) => [name, isToCome(name, after) ? marker : after]),
  );
}

function indexesIn(value: Plain | undefined): number[] {
  const texts = isKnown(value) ? stringsIn(value) : [];
  return texts.flatMap((text) => [...text.matchAll(MARKERS)].map(([, index]) => Number(index)));
}
