import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { Exit } from '../../src/cli/exit.js';
import { withHoldfast } from '../holdfast.js';
import { type Samples, type Scenario, type Settings, scaled } from '../scenario.js';
import { holdfastTrial } from '../trials.js';
import { fleet, network, type Workload } from '../workloads.js';

const KILLED = '`fleet-200`, worker killed in mid-launch';
const UNDISTURBED = '`fleet-200`, undisturbed';
const CANCEL = 'Ctrl-C during a boot, to the first compensating call';

/** The worker dies when EC2 has launched the instances and not yet said so. */
function runKilled(settings: Settings, { stack, check }: Workload): Promise<Samples> {
  return withHoldfast(settings, async (site) => {
    const unanswered = site.sim.inject({ action: 'RunInstances', kind: 'hang' });
    const sample = await site.measure(async () => {
      const apply = site.apply(stack);
      await apply.causes(unanswered.fired);
      await site.replaceWorker();
      return apply.exits();
    });
    check(site.sim.inventory());
    return { [KILLED]: sample };
  });
}

export const killScenario: Scenario = {
  name: 'kill',
  trials(settings) {
    const workload = fleet(scaled(settings, 200));
    return [
      { tool: 'Holdfast', run: () => runKilled(settings, workload) },
      holdfastTrial(settings, workload, { apply: UNDISTURBED }),
    ];
  },
};

/** Long enough for the rest of the stack to be made, so that the boot is all that the apply waits for. */
const BOOTING_MS = 3000;

function runCancelled(settings: Settings): Promise<Samples> {
  return withHoldfast(settings, async ({ sim, measure, apply }) => {
    sim.inject({ kind: 'stay-pending' });
    const sample = await measure(async () => {
      const applying = apply(network().stack);
      await applying.causes(sim.nextCall('RunInstances'));
      await sleep(BOOTING_MS);
      const cancelledAt = Date.now();
      applying.signal('SIGINT');
      await applying.exits(Exit.failed);
      const first = sim.calls.find(({ action }) => /^(Terminate|Delete)/.test(action));
      assert(first && first.at >= cancelledAt, 'Compensation has to begin after the cancel');
      return first.at - cancelledAt;
    });
    assert.deepEqual(sim.leftovers(), []);
    return { [CANCEL]: sample };
  });
}

export const cancelScenario: Scenario = {
  name: 'cancel',
  trials: (settings) => [{ tool: 'Holdfast', run: () => runCancelled(settings) }],
};
