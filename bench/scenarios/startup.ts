import { medianOf } from '../figures.js';
import { withHoldfast } from '../holdfast.js';
import { isWorkerOrEc2, modulesLoadedBy } from '../modules.js';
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
const STARTS = 21;

const nameOf = (args: string[]): string => `\`${args[0]}\``;

/** A command and its floor take turns, as a machine's speed drifts by more than they differ. */
function runCommands(settings: Settings): Promise<Samples> {
  return withHoldfast(settings, async (site) => {
    await site.apply(example('network-rules')).exits();
    const samples: Samples = {};
    for (const { args, needs } of COMMANDS) {
      const imports = ['--input-type=module', '--eval', needs.map((name) => `import '${name}';`).join('')];
      const own: Sample[] = [];
      const floor: Sample[] = [];
      while (own.length < STARTS) {
        own.push({ ms: await site.cli(...args).exits() });
        floor.push({ ms: await site.start(imports).exits() });
      }
      const heavyModules = (await modulesLoadedBy(args, site.env)).filter(isWorkerOrEc2).length;
      samples[nameOf(args)] = { ...medianOf(own), heavyModules, floor: medianOf(floor) };
    }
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
