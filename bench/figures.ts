import { type Figure, QUANTITIES, type Sample, type Settings, type Tool, type Trial } from './scenario.js';

function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? Number.NaN) + (sorted[Math.ceil(middle)] ?? Number.NaN)) / 2;
}

export function medianOf(samples: Sample[]): Sample {
  const result: Sample = { ms: Number.NaN, version: samples[0]?.version };
  for (const quantity of QUANTITIES) {
    const values = samples.flatMap((sample) => sample[quantity] ?? []);
    if (values.length > 0) result[quantity] = Math.round(median(values));
  }
  return result;
}

/** The trials take turns, so that a slow spell of the machine falls on all of them alike. */
export async function figuresOf(trials: Trial[], { runs }: Settings): Promise<Figure[]> {
  const taken = new Map<string, Pick<Figure, 'work' | 'tool'> & { samples: Sample[] }>();
  const take = (work: string, tool: Tool, sample: Sample): void => {
    const key = `${work}, ${tool}`;
    const samples = [...(taken.get(key)?.samples ?? []), sample];
    console.error(`  ${key}, run ${samples.length}: ${Math.round(sample.ms)} ms`);
    taken.set(key, { work, tool, samples });
  };
  for (let run = 1; run <= runs; run++) {
    for (const trial of trials.filter(({ once }) => run === 1 || !once)) {
      for (const [work, { floor, ...sample }] of Object.entries(await trial.run())) {
        take(work, trial.tool, sample);
        if (floor) take(work, 'Floor', floor);
      }
    }
  }
  return [...taken.values()].map(({ samples, ...names }) => ({ ...names, runs: samples.length, ...medianOf(samples) }));
}
