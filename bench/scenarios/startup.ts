import { medianOf } from '../figures.js';
import { withHoldfast } from '../holdfast.js';
import { isWorkerOrEc2, modulesLoadedBy } from '../modules.js';
import { type NodeProcess, startNode } from '../processes.js';
import { overFloor, type Sample, type Samples, type Scenario, type Settings, target } from '../scenario.js';
import { example } from '../workloads.js';

/** Each command's floor is a process that only imports the libraries that the command cannot do without. */
const COMMANDS = [
  { args: ['--help'], needs: ['commander'] },
  {
    args: ['validate', 'examples/network-rules.yaml'],
    needs: ['commander', 'yaml', 'zod', 'ipaddr.js', 'ms', 'fastest-levenshtein'],
  },
  { args: ['status', 'network-rules'], needs: ['commander', '@temporalio/client', '@temporalio/envconfig'] },
];

/** These take so little time that a single start is mostly noise. */
const STARTS = 5;

const nameOf = (args: string[]): string => `\`${args[0]}\``;

async function typicalStart(start: () => NodeProcess): Promise<Sample> {
  const samples: Sample[] = [];
  while (samples.length < STARTS) samples.push({ ms: await start().exits() });
  return medianOf(samples);
}

function runCommands(settings: Settings): Promise<Samples> {
  return withHoldfast(settings, async (site) => {
    await site.apply(example('network-rules')).exits();
    const samples: Samples = {};
    for (const { args } of COMMANDS) {
      const heavyModules = (await modulesLoadedBy(args, site.env)).filter(isWorkerOrEc2).length;
      samples[nameOf(args)] = { ...(await typicalStart(() => site.cli(...args))), heavyModules };
    }
    return samples;
  });
}

async function runImports(): Promise<Samples> {
  const samples: Samples = {};
  for (const { args, needs } of COMMANDS) {
    const source = needs.map((name) => `import '${name}';`).join('');
    samples[nameOf(args)] = await typicalStart(() => startNode(['--input-type=module', '--eval', source]));
  }
  return samples;
}

export const startupScenario: Scenario = {
  name: 'startup',
  trials: (settings) => [
    { tool: 'Holdfast', run: () => runCommands(settings) },
    { tool: 'Floor', run: runImports },
  ],
  targets: (figure) =>
    COMMANDS.map(({ args }) => nameOf(args)).flatMap((work) => [
      overFloor(figure, work, 1.3),
      target(work, 'Worker or EC2 modules loaded', figure(work, 'Holdfast', 'heavyModules'), 'at most', 0, ''),
    ]),
};
