import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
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

/** Rewrites the page's results, and its chart. */
export function writePage(results: Results): void {
  const figures = SCENARIOS.flatMap(({ name }) => results[name]?.figures ?? []);
  const lookup = lookupIn(figures);
  const machines = new Set(Object.values(results).map(({ machine }) => machine));
  const versions = new Set(figures.flatMap(({ version }) => version ?? []));
  const hasChart = sizesScenario.name in results;
  if (hasChart) writeFileSync(`docs/${CHART}`, chart(lookup));

  const parts = [
    `Measured by \`npm run bench\` on ${[...machines].join(' and on ')}${[...versions].map((peer) => `, beside ${peer}`).join('')}.`,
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
