// Regular expressions in RE2's dialect, which is the one that Terraform has, with their work counted.
import type { Matcher, RE2JS } from 're2js';
import { fail, LimitError } from '../../faults.js';
import type { Spend } from './characters.js';
import { re2js } from './libraries.js';
import { remembering } from './remembering.js';

const STEPS_A_MATCH = 20;
const LONGEST_PATTERN = 10_000;
const LARGEST_PROGRAM = 1_000_000;

/** `x{1000}` is compiled to a thousand copies. RE2 allows no more, however the counts are nested. */
function checkSize(source: string): void {
  const counts = Array.from(source.matchAll(/\{(?:\d+,)?(\d+),?\}/g), ([, count]) => Math.max(1, Number(count)));
  const copies = counts.reduce((product, count) => Math.min(1000, product * count), 1);
  if (source.length > LONGEST_PATTERN || source.length * copies > LARGEST_PROGRAM)
    throw new LimitError('the pattern is too large');
}

/** Called for each character that the search in progress reads. */
let onRead = (): void => {};

/**
 * One search takes linear time, but each of many can read to the end of the text, as those of `a*b|a` do in a run of
 * a's. So the reads themselves are counted, for which the library has no hook.
 */
function metered(pattern: RE2JS): RE2JS {
  const engine = pattern.re2();
  const execute = engine.executeEngine.bind(engine);
  engine.executeEngine = (input: { step(at: number): number }, start, anchor, groups, state) => {
    const step = input.step.bind(input);
    input.step = (at) => {
      onRead();
      return step(at);
    };
    return execute(input, start, anchor, groups, state);
  };
  return pattern;
}

export const compile = remembering(100, (source): RE2JS => {
  checkSize(source);
  try {
    return metered(re2js().RE2JS.compile(source));
  } catch (error) {
    if (error instanceof re2js().RE2JSException) fail(error.message);
    throw error;
  }
});

/** As in Go, an empty match right after another match does not count. */
export function* matchesOf(pattern: RE2JS, given: string, spend: Spend): Generator<Matcher> {
  const [size, groups] = [pattern.programSize(), pattern.groupCount()];
  spend(20 * size);
  // In a large program, which comes of counted repeats, most states can be live at once.
  onRead = () => spend(size < 200 ? 4 + size / 4 : size);
  const matcher = pattern.matcher(given);
  for (let lastEnd = -1; matcher.find(); lastEnd = matcher.end()) {
    spend(STEPS_A_MATCH * (1 + groups));
    if (matcher.end() > matcher.start() || matcher.start() !== lastEnd) yield matcher;
  }
}
