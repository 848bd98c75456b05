import { type HoldfastOptions, type HoldfastSite, withHoldfast } from '../holdfast.js';
import { type Samples, type Scenario, type Settings, scaled, target } from '../scenario.js';
import { checkFleets, fleet } from '../workloads.js';

/** Naming the big stack's instances keeps the CreateTags bucket empty for over a minute. The small ones need it too. */
const SIZES = { big: 800, small: 3, smallStacks: 19 };

const ALL = '20 stacks at once';
const BESIDE = 'The slowest of 19 small stacks, beside a big one';
const ALONE = 'The slowest of 19 small stacks, with no big one';

function smallSizes(settings: Settings): number[] {
  return Array.from({ length: scaled(settings, SIZES.smallStacks) }, () => SIZES.small);
}

async function slowestOf(site: HoldfastSite, sizes: number[]): Promise<number> {
  const applies = sizes.map((size, index) => site.apply(fleet(size, `small-${index}`).stack).exits());
  return Math.max(...(await Promise.all(applies)));
}

/** Applies fleets of these sizes at once, each a stack of its own, and times the slowest. */
export function runFleets(options: HoldfastOptions, work: string, sizes: number[]): Promise<Samples> {
  return withHoldfast(options, async (site) => {
    const sample = await site.measure(() => slowestOf(site, sizes));
    checkFleets(site.sim.inventory(), sizes);
    return { [work]: sample };
  });
}

function runBeside(settings: Settings): Promise<Samples> {
  return withHoldfast(settings, async (site) => {
    const bigSize = scaled(settings, SIZES.big);
    let slowestMs = Number.NaN;
    const sample = await site.measure(async () => {
      const startedAt = performance.now();
      const big = site.apply(fleet(bigSize, 'big').stack);
      // The big one goes first, which is the worst order for the others.
      await big.causes(site.sim.nextCall('RunInstances'));
      [slowestMs] = await Promise.all([slowestOf(site, smallSizes(settings)), big.exits()]);
      return performance.now() - startedAt;
    });
    checkFleets(site.sim.inventory(), [bigSize, ...smallSizes(settings)]);
    return { [ALL]: sample, [BESIDE]: { ms: slowestMs } };
  });
}

export const stacksScenario: Scenario = {
  name: 'stacks',
  trials: (settings) => [
    { tool: 'Holdfast', run: () => runBeside(settings) },
    { tool: 'Holdfast', run: () => runFleets(settings, ALONE, smallSizes(settings)) },
  ],
  targets(figure) {
    const throttled = figure(ALL, 'Holdfast', 'throttled') / figure(ALL, 'Holdfast', 'calls');
    const slowdown = figure(BESIDE, 'Holdfast') / figure(ALONE, 'Holdfast');
    return [
      target(ALL, 'Calls throttled, with all stacks finished', 100 * throttled, 'under', 5, '%'),
      target(ALL, "The slowest small stack's time, over that with no big one", slowdown, 'at most', 1.5),
    ];
  },
};
