import { Argument, Command, InvalidArgumentError } from 'commander';
import { figuresOf } from './figures.js';
import { writePage } from './report/page.js';
import { tablesOf } from './report/tables.js';
import { readResults, thisMachine, writeResults } from './results.js';
import { type Settings, STANDARD } from './scenario.js';
import { SCENARIOS } from './scenarios/index.js';

interface Flags {
  runs: number;
  boot: number;
  scale: number;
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
  .description('Measure Holdfast beside Terraform and a bare script. Results at the default boot and scale are stored.')
  .addArgument(new Argument('[scenarios...]', 'all by default').choices(SCENARIOS.map(({ name }) => name)))
  .option('--runs <count>', 'how many runs a median is taken of', count, STANDARD.runs)
  .option('--boot <seconds>', 'how long an instance takes to boot', seconds, STANDARD.bootMs / 1000)
  .option('--scale <factor>', 'shrink every size', fraction, STANDARD.scale)
  .option('--trace', "run Holdfast alone, once, and print each command's EC2 calls and workflow events", false)
  .parse();

const { runs, boot, scale, trace } = program.opts<Flags>();
const settings: Settings = { runs: trace ? 1 : runs, bootMs: boot * 1000, scale, trace };
const isStored = settings.bootMs === STANDARD.bootMs && scale === STANDARD.scale && !trace;

for (const scenario of SCENARIOS.filter(({ name }) => program.args.length === 0 || program.args.includes(name))) {
  console.error(scenario.name);
  const startedAt = performance.now();
  const trials = scenario.trials(settings).filter(({ tool }) => !trace || tool === 'Holdfast');
  const figures = await figuresOf(trials, settings);
  console.error(`${scenario.name} took ${Math.round((performance.now() - startedAt) / 1000)} s`);
  console.log(`\n${tablesOf(figures).join('\n\n')}\n`);

  if (isStored) {
    // A scenario is replaced whole, so the figures that it compares are always of one run.
    const results = { ...readResults(), [scenario.name]: { machine: thisMachine(), figures } };
    writeResults(results);
    writePage(results);
  }
}
if (!isStored) console.error('Nothing was stored, because of --boot, --scale or --trace.');
