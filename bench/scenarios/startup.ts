import { Message, workflowIds } from '../../src/model/protocol.js';
import { medianOf } from '../figures.js';
import { type HoldfastSite, withHoldfast } from '../holdfast.js';
import { isWorkerOrEc2, modulesLoadedBy } from '../modules.js';
import { overFloor, type Sample, type Samples, type Scenario, type Settings, target } from '../scenario.js';
import { example } from '../workloads.js';

const STACK = 'network-rules';

const STATUS = { args: ['status', STACK], needs: ['commander', '@temporalio/client', '@temporalio/envconfig'] };

/** Each command's floor is a process that only loads the libraries that the command cannot do without. */
const COMMANDS = [
  { args: ['--help'], needs: ['commander'] },
  {
    args: ['validate', `examples/${STACK}.yaml`],
    needs: ['commander', 'yaml', 'zod', 'ipaddr.js', 'ms', 'fastest-levenshtein'],
  },
  STATUS,
];

/** The least that asks a stack for its state. It shows how much of `status` is the first use of Temporal's client. */
const BARE_QUERY = `
  const { Client, Connection } = require('@temporalio/client');
  Connection.connect({ address: process.env.TEMPORAL_ADDRESS }).then(async (connection) => {
    await new Client({ connection }).workflow.getHandle('${workflowIds.stack(STACK)}').query('${Message.state}');
    await connection.close();
  });`;

/** These take so little time that a single start is mostly noise. */
const STARTS = 21;

const nameOf = (args: string[]): string => `\`${args[0]}\``;

const importing = (names: string[]): string => names.map((name) => `import '${name}';`).join('');
const requiring = (names: string[]): string => names.map((name) => `require('${name}');`).join('');

/**
 * Times a command and the fastest of its floors, which are arguments for Node. They take turns, as a machine's speed
 * drifts by more than they differ.
 */
async function inTurns(site: HoldfastSite, args: string[], floors: string[][]): Promise<Sample & { floor: Sample }> {
  const own: Sample[] = [];
  const rivals = floors.map((floor): [string[], Sample[]] => [floor, []]);
  while (own.length < STARTS) {
    own.push({ ms: await site.cli(...args).exits() });
    for (const [floor, samples] of rivals) samples.push({ ms: await site.start(floor, site.env).exits() });
  }
  return { ...medianOf(own), floor: { ms: Math.min(...rivals.map(([, samples]) => medianOf(samples).ms)) } };
}

function runCommands(settings: Settings): Promise<Samples> {
  return withHoldfast(settings, async (site) => {
    await site.apply(example(STACK)).exits();
    const samples: Samples = {};
    for (const { args, needs } of COMMANDS) {
      const heavyModules = (await modulesLoadedBy(args, site.env)).filter(isWorkerOrEc2).length;
      // Which way of loading is the faster depends on the library.
      const floors = [
        ['--input-type=module', '--eval', importing(needs)],
        ['--eval', requiring(needs)],
      ];
      samples[nameOf(args)] = { ...(await inTurns(site, args, floors)), heavyModules };
    }
    const querying = ['--eval', requiring(STATUS.needs) + BARE_QUERY];
    samples['`status`, beside a bare query'] = await inTurns(site, STATUS.args, [querying]);
    return samples;
  });
}

export const startupScenario: Scenario = {
  name: 'startup',
  trials: (settings) => [{ tool: 'Holdfast', run: () => runCommands(settings) }],
  targets: (figure) =>
    COMMANDS.map(({ args }) => nameOf(args)).flatMap((work) => [
      overFloor(figure, work, 1.3),
      target(work, 'Worker or EC2 modules loaded', figure(work, 'Holdfast', 'heavyModules'), 'at most', 0, ''),
    ]),
};
