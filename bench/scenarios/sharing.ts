// What EC2's rates do to work that has to share them.

import assert from 'node:assert/strict';
import { type HoldfastSite, withHoldfast } from '../holdfast.js';
import { type Samples, type Scenario, type Settings, scaled, target } from '../scenario.js';
import { example, securityGroups } from '../workloads.js';
import { runFleets } from './stacks.js';

const CROWD = 200;

const BIG = `${CROWD} blocks, with rate limits`;
const BESIDE = `\`network-rules\`, beside ${CROWD} blocks`;
const ALONE = '`network-rules`, alone';

function applySmall(site: HoldfastSite, name: string): Promise<number> {
  return site.apply({ ...example('network-rules'), name }).exits();
}

/** The small stack comes when the big one's blocks are all in line for the buckets that it needs too. */
function runCrowded(settings: Settings): Promise<Samples> {
  return withHoldfast(settings, async (site) => {
    const count = scaled(settings, CROWD);
    await applySmall(site, 'warm-up');
    const aloneMs = await applySmall(site, 'alone');
    let besideMs = Number.NaN;
    const sample = await site.measure(async () => {
      const big = site.apply(securityGroups(count).stack);
      for (let made = 0; made < count / 2; made++) await big.causes(site.sim.nextCall('CreateSecurityGroup'));
      besideMs = await applySmall(site, 'beside');
      return big.exits();
    });
    const { securityGroups: groups, networkAcls } = site.sim.inventory();
    assert.deepEqual([groups.length, networkAcls.length], [count + 3, 3]);
    return { [BIG]: sample, [BESIDE]: { ms: besideMs }, [ALONE]: { ms: aloneMs } };
  });
}

export const crowdScenario: Scenario = {
  name: 'crowd',
  trials: (settings) => [{ tool: 'Holdfast', run: () => runCrowded(settings) }],
  targets: (figure) => [
    target(
      BESIDE,
      "Time, of the big stack's",
      (100 * figure(BESIDE, 'Holdfast')) / figure(BIG, 'Holdfast'),
      'under',
      25,
      '%',
    ),
  ],
};

/** Naming these takes four times what the CreateTags bucket holds. */
const FLEETS = { count: 8, size: 50 };

const WORKERS = {
  '8 fleets of 50, one worker': {},
  '8 fleets of 50, two workers at `ratePercent: 50`': { workers: 2, ratePercent: 50 },
  '8 fleets of 50, two workers at `ratePercent: 100`': { workers: 2, ratePercent: 100 },
};

/** It has no target. */
export const workersScenario: Scenario = {
  name: 'workers',
  trials: (settings) =>
    Object.entries(WORKERS).map(([work, workers]) => ({
      tool: 'Holdfast',
      once: true,
      run: () => runFleets({ ...settings, ...workers }, work, Array(FLEETS.count).fill(scaled(settings, FLEETS.size))),
    })),
  targets: () => [],
};
