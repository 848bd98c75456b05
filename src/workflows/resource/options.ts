// Which option a launch asks next, and for how few.
import type { Option } from '../../model/capacity.js';
import type { Problem } from '../../model/problem.js';
import type { Intent, Member } from '../../model/record.js';
import type { BlockRun } from './run.js';
import type { Converge, Launch } from './task.js';

export interface Turn {
  /** Unset for a kind that has none. */
  option?: Option;
  least: number;
}

/** The members that the current wave has launched, and that live. */
export function launchedInWave(run: BlockRun): Member[] {
  const { members, made } = run.book;
  const keys = new Set(run.wave?.launches.flat());
  return [...members.values()].filter(({ id, key, stray }) => keys.has(key) && made.has(id) && !stray);
}

/** How many more members the current wave cannot do without. */
export function stillNeeded(run: BlockRun): number {
  const { least, launches = [] } = run.wave ?? {};
  return (least ?? launches.flat().length) - launchedInWave(run).length;
}

/**
 * One round. A gang asks each option for all of its members before it asks any for its minimum, and once it has
 * members it asks only where they are.
 */
export function roundOf(run: BlockRun, job: Converge, { keys }: Launch): [Turn, ...Turn[]] {
  const options = run.optionsOf(keys[0] ?? null);
  const asking = (least: number): Turn[] => options.map((option) => ({ option, least }));
  const gangTurns = (): Turn[] => {
    const least = Math.min(keys.length, Math.max(1, stillNeeded(run)));
    const [member] = launchedInWave(run);
    if (member) return asking(least).filter(({ option }) => option?.number === member.option);
    return least < keys.length && options.length > 1 ? [...asking(keys.length), ...asking(least)] : asking(least);
  };
  const [first = { least: 1 }, ...rest] = job.block.capacity?.together ? gangTurns() : asking(1);
  return [first, ...rest];
}

/** Returns whether that was the last turn of the round. */
export function moveOn(run: BlockRun, job: Converge, launch: Launch): boolean {
  launch.turn = launch.turn + 1 < roundOf(run, job, launch).length ? launch.turn + 1 : 0;
  return launch.turn === 0;
}

export function optionOf(run: BlockRun, { keys, option }: Intent): Option | undefined {
  return run.optionsOf(keys[0] ?? null).find(({ number }) => number === option);
}

/** Counts an answer, for a block that has `capacity`. */
export function tally(run: BlockRun, job: Converge, intent: Intent, answer: number | Problem): void {
  const { number: option, label } = optionOf(run, intent) ?? {};
  if (!job.block.capacity || option === undefined || label === undefined) return;
  const { options } = run.book;
  let entry = options.find((other) => other.option === option && other.label === label);
  if (!entry) {
    entry = { option, label, asked: 0, gave: 0 };
    options.push(entry);
  }
  entry.asked++;
  if (typeof answer === 'number') entry.gave += answer;
  entry.refusal = typeof answer === 'number' ? undefined : answer.code;
}
