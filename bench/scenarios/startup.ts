import { Message, workflowIds } from '../../src/model/protocol.js';
import { medianOf } from '../figures.js';
import { type HoldfastSite, withHoldfast } from '../holdfast.js';
import type { Sample, Samples, Scenario, Settings } from '../scenario.js';
import { example } from '../workloads.js';

const STACK = 'network-rules';

/** Which way of loading is the faster depends on the library, so there is a floor for each. */
function loading(...libraries: string[]): string[][] {
  return [
    ['--input-type=module', '--eval', libraries.map((name) => `import '${name}';`).join('')],
    ['--eval', libraries.map((name) => `require('${name}');`).join('')],
  ];
}

/** The least that asks a stack for its state. */
const BARE_QUERY = `
  require('commander');
  require('@temporalio/envconfig');
  const { Client, Connection } = require('@temporalio/client');
  Connection.connect({ address: process.env.TEMPORAL_ADDRESS }).then(async (connection) => {
    await new Client({ connection }).workflow.getHandle('${workflowIds.stack(STACK)}').query('${Message.state}');
    await connection.close();
  });`;

const COMMANDS: { args: string[]; floors: string[][] }[] = [
  { args: ['--help'], floors: loading('commander') },
  {
    args: ['validate', `examples/${STACK}.yaml`],
    floors: loading('commander', 'yaml', 'zod', 'ipaddr.js', 'ms', 'fastest-levenshtein'),
  },
  { args: ['status', STACK], floors: [['--eval', BARE_QUERY]] },
];

/** These take so little time that a single start is mostly noise. */
const STARTS = 21;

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
    for (const { args, floors } of COMMANDS) samples[`\`${args[0]}\``] = await inTurns(site, args, floors);
    return samples;
  });
}

export const startupScenario: Scenario = {
  name: 'startup',
  trials: (settings) => [{ tool: 'Holdfast', run: () => runCommands(settings) }],
};
