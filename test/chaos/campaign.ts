// Runs many sequences at once, and then shrinks those that failed.

import { mkdirSync, writeFileSync } from 'node:fs';
import { forEachAsync } from 'es-toolkit';
import fc from 'fast-check';
import { Figures } from './figures.js';
import { invariantOf } from './invariants.js';
import { productOf, TODAY } from './product.js';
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
  /** No further sequence begins once so many faults have fired. */
  enoughFaults?: number;
  /** The build to test instead of today's: the commit of the release, or a folder. */
  release?: string;
  report?(text: string): void;
}

interface Failure extends Verdict {
  seed: number;
  sequence: Sequence;
}

const STORIES = '.cache/chaos';

/** Returns the figures, and a description of each failure. */
export async function runCampaign(options: CampaignOptions) {
  const { seeds, lanes, shrinkMs, enoughFaults = Infinity, release, report } = options;
  const rig = await startRig(release === undefined ? TODAY : await productOf(release));
  try {
    const figures = new Figures();
    const found: Failure[] = [];
    await forEachAsync(
      seeds,
      async (seed) => {
        if (figures.faults.total >= enoughFaults) return;
        const drawn = sequenceOf(seed);
        const failure = { seed, sequence: drawn, ...(await runTrial(rig, drawn, seed, figures)) };
        figures.sequences++;
        const [first] = failure.violations;
        if (first) {
          figures.violations.add(invariantOf(first));
          found.push(failure);
          report?.(`seed ${seed}: ${first} (${saveStory(failure, `${seed}`)})`);
        }
        if (figures.sequences % 25 === 0) report?.(`${figures.sequences} sequences, ${figures.faults.total} faults`);
      },
      { concurrency: lanes },
    );
    for (const _crash of rig.crashes) figures.violations.add('a worker ended');
    report?.(`\n${figures}\n`);

    const failures = rig.crashes.map((words) => `A worker ended by itself, with code ${words}`);
    const until = Date.now() + shrinkMs;
    await forEachAsync(
      found,
      async (failure) => {
        failures.push(describeFailure(await shrink(rig, failure, until), release));
      },
      { concurrency: lanes },
    );
    return { figures, failures };
  } finally {
    await rig.stop();
  }
}

const invariantsOf = ({ violations }: Verdict): string[] => violations.map(invariantOf);

/** Looks for a smaller sequence that breaks the same invariant. Timing plays a part, so it can miss one. */
async function shrink(rig: Rig, original: Failure, until: number): Promise<Failure> {
  if (Date.now() >= until) return original;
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

function describeFailure(failure: Failure, release: string | undefined): string {
  const { seed, violations, sequence } = failure;
  return [
    `Seed ${seed}:`,
    ...violations.map((line) => `  ${line}`),
    'The smallest sequence found, which ends with an undisturbed destroy:',
    ...sequence.steps.map((step) => `  ${step.resources ? 'apply' : 'destroy'} ${JSON.stringify(step)}`),
    ...(sequence.isMended ? ['  apply again, undisturbed, if that stopped short'] : []),
    ...(sequence.expiry ? [`  apply with a short ttl, and wait for it: ${sequence.expiry}`] : []),
    `Its calls and accounts: ${saveStory(failure, `${seed}-smallest`)}`,
    `To repeat it: ${release ? `CHAOS_RELEASE=${release} ` : ''}CHAOS_SEEDS=${seed} npm run chaos`,
  ].join('\n');
}
