import { isDeepStrictEqual } from 'node:util';
import { Argument, Command, InvalidArgumentError } from 'commander';
import { figuresOf, lookupIn } from './figures.js';
import { writePage } from './report/page.js';
import { figureTable, targetTable } from './report/tables.js';
import { readResults, thisMachine, writeResults } from './results.js';
import { type Figure, isTerraform, type Scenario, type Settings, STANDARD } from './scenario.js';
import { SCENARIOS } from './scenarios/index.js';

interface Flags {
  runs: number;
  boot: number;
  scale: number;
  skipTerraform: boolean;
  trace: boolean;
}

function numberThat(isValid: (value: number) => boolean, expectation: string): (text: string) => number {
  return (text) => {
    if (!isValid(Number(text))) throw new InvalidArgumentError(`It takes ${expectation}.`);
    return Number(text);
  };
}

const count = numberThat((value) => Number.isInteger(value) && value > 0, 'a whole number above 0');
const seconds = numberThat((value) => value > 0 && value <= 600, 'a number of seconds above 0, up to 600');
const fraction = numberThat((value) => value > 0 && value <= 1, 'a number above 0, up to 1');

const program = new Command('npm run bench --')
  .description('Measure Holdfast beside Terraform and a bare script. Only results at the default settings are stored.')
  .addArgument(new Argument('[scenarios...]', 'all by default').choices(SCENARIOS.map(({ name }) => name)))
  .option('--runs <count>', 'how many runs a median is taken of', count, STANDARD.runs)
  .option('--boot <seconds>', 'how long an instance takes to boot', seconds, STANDARD.bootMs / 1000)
  .option('--scale <factor>', 'shrink every size', fraction, STANDARD.scale)
  .option('--skip-terraform', "reuse Terraform's stored figures", false)
  .option('--trace', "run Holdfast alone, once, and print each command's EC2 calls and workflow events", false)
  .parse();

const { runs, boot, scale, skipTerraform, trace } = program.opts<Flags>();
const settings: Settings = { runs: trace ? 1 : runs, bootMs: boot * 1000, scale, trace };
const isStandard = isDeepStrictEqual(settings, STANDARD);
const machine = thisMachine();

/** Stored figures compare only with the same work on the same machine. */
function storedTerraform({ name }: Scenario): Figure[] {
  const stored = readResults()[name];
  const isSameWork = settings.bootMs === STANDARD.bootMs && scale === STANDARD.scale;
  return isSameWork && stored?.machine === machine ? stored.figures.filter(isTerraform) : [];
}

for (const scenario of SCENARIOS.filter(({ name }) => program.args.length === 0 || program.args.includes(name))) {
  console.error(scenario.name);
  const trials = scenario
    .trials(settings)
    .filter((trial) => (trace ? trial.tool === 'Holdfast' : !(skipTerraform && isTerraform(trial))));
  const figures = [...(await figuresOf(trials, settings)), ...(skipTerraform ? storedTerraform(scenario) : [])];
  const targets = trace ? [] : scenario.targets(lookupIn(figures), settings);
  console.log(`\n${figureTable(figures)}\n`);
  if (targets.length > 0) console.log(`${targetTable(targets)}\n`);

  if (isStandard) {
    const results = { ...readResults(), [scenario.name]: { machine, figures } };
    writeResults(results);
    writePage(results);
  }
}
if (!isStandard) console.error('These are not the default settings, so nothing was stored.');
