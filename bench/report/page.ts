import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { groupBy } from '../../src/model/lists.js';
import { lookupIn } from '../figures.js';
import type { Results } from '../results.js';
import { STANDARD } from '../scenario.js';
import { sizesScenario } from '../scenarios/comparisons.js';
import { SCENARIOS } from '../scenarios/index.js';
import { chart } from './chart.js';
import { figureTable, targetTable } from './tables.js';

const PAGE = 'docs/performance.md';
const CHART = 'fleet-size.svg';
const BETWEEN_MARKERS = /(?<=<!-- results -->).*(?=<!-- \/results -->)/s;

/** Where the scenarios ran on several machines, each but the commonest is named with its own. */
function machinesOf(results: Results): string {
  return groupBy(Object.entries(results), ([, { machine }]) => machine)
    .toSorted((a, b) => b.length - a.length)
    .map((runs, at) => {
      const [[, { machine }]] = runs;
      return at === 0 ? machine : `(${runs.map(([name]) => `\`${name}\``).join(', ')} on ${machine})`;
    })
    .join(' ');
}

/** Rewrites the page's results, and its chart. */
export function writePage(results: Results): void {
  const figures = SCENARIOS.flatMap(({ name }) => results[name]?.figures ?? []);
  const lookup = lookupIn(figures);
  const versions = new Set(figures.flatMap(({ version }) => version ?? []));
  const hasChart = sizesScenario.name in results;
  if (hasChart) writeFileSync(`docs/${CHART}`, chart(lookup));

  const parts = [
    `Measured by \`npm run bench\` on ${machinesOf(results)}${[...versions].map((peer) => `, beside ${peer}`).join('')}.`,
    targetTable(SCENARIOS.flatMap(({ targets }) => targets(lookup, STANDARD))),
    ...(hasChart
      ? [`![The time of an apply against the size of the fleet, for Holdfast and the floor](${CHART})`]
      : []),
    figureTable(figures),
  ];
  const page = readFileSync(PAGE, 'utf8');
  assert(BETWEEN_MARKERS.test(page), `${PAGE} has lost the markers around its results`);
  writeFileSync(
    PAGE,
    page.replace(BETWEEN_MARKERS, () => `\n\n${parts.join('\n\n')}\n\n`),
  );
}
