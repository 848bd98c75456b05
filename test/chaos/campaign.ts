// Runs many sequences at once, and then shrinks those that failed.
import { mkdirSync, writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { inParallel } from '../../src/model/lists.js';
import { Figures } from './figures.js';
import { type Rig, startRig } from './rig.js';
import { only, type Sequence, sequence, sequenceOf } from './sequences.js';
import { runTrial, type Verdict } from './trial.js';

export interface CampaignOptions {
  /** Each stands for one sequence. */
  seeds: number[];
  /** How many run at once. */
  lanes: number;
  /** The time for shrinking, which the failures share. */
  shrinkMs: number;
  report?(text: string): void;
}

interface Failure extends Verdict {
  seed: number;
  sequence: Sequence;
}

const STORIES = '.cache/chaos';

/** Returns the figures, and a description of each failure. */
export async function runCampaign({ seeds, lanes, shrinkMs, report }: CampaignOptions) {
  const rig = await startRig();
  try {
    const figures = new Figures();
    const found: Failure[] = [];
    await inParallel(seeds, lanes, async (seed) => {
      const drawn = sequenceOf(seed);
      const failure = { seed, sequence: drawn, ...(await runTrial(rig, drawn, seed, figures)) };
      figures.sequences++;
      if (failure.violations.length > 0) {
        figures.violations++;
        found.push(failure);
        report?.(`seed ${seed}: ${failure.violations[0]} (${saveStory(failure, `${seed}`)})`);
      }
      if (figures.sequences % 25 === 0) report?.(`${figures.sequences} of ${seeds.length} sequences`);
    });
    figures.violations += rig.crashes.length;
    report?.(`\n${figures}\n`);

    const failures = rig.crashes.map((words) => `A worker ended by itself, with code ${words}`);
    const until = Date.now() + shrinkMs;
    await inParallel(found, lanes, async (failure) => {
      failures.push(describeFailure(await shrink(rig, failure, until)));
    });
    return { figures, failures };
  } finally {
    await rig.stop();
  }
}

const invariantsOf = ({ violations }: Verdict): string[] => violations.map((line) => line.replace(/:.*/s, ''));

/** Looks for a smaller sequence that breaks the same invariant. Timing plays a part, so it can miss one. */
async function shrink(rig: Rig, original: Failure, until: number): Promise<Failure> {
  const { seed } = original;
  let smallest: Failure | undefined;
  const holds = async (candidate: Sequence): Promise<boolean> => {
    // The first is the one that has already been seen to fail.
    if (!smallest) {
      smallest = original;
      return false;
    }
    if (Date.now() >= until || JSON.stringify(candidate) === JSON.stringify(smallest.sequence)) return true;
    const verdict = await runTrial(rig, candidate, seed, new Figures());
    if (!invariantsOf(verdict).some((invariant) => invariantsOf(original).includes(invariant))) return true;
    smallest = { seed, sequence: candidate, ...verdict };
    return false;
  };
  await fc.check(fc.asyncProperty(sequence, holds), only(seed));
  return smallest ?? original;
}

function saveStory({ violations, story }: Failure, name: string): string {
  mkdirSync(STORIES, { recursive: true });
  writeFileSync(`${STORIES}/${name}.log`, [...story, ...violations, ''].join('\n'));
  return `${STORIES}/${name}.log`;
}

function describeFailure(failure: Failure): string {
  const { seed, violations, sequence } = failure;
  return [
    `Seed ${seed}:`,
    ...violations.map((line) => `  ${line}`),
    'The smallest sequence found, which ends with an undisturbed destroy:',
    ...sequence.steps.map((step) => `  ${step.resources ? 'apply' : 'destroy'} ${JSON.stringify(step)}`),
    ...(sequence.isMended ? ['  apply again, undisturbed, if that stopped short'] : []),
    `Its calls and accounts: ${saveStory(failure, `${seed}-smallest`)}`,
    `To repeat it: CHAOS_SEEDS=${seed} npm run chaos`,
  ].join('\n');
}
