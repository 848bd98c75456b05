import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { groupBy } from '../../src/model/lists.js';
import type { Results } from '../results.js';
import { SCENARIOS } from '../scenarios/index.js';
import { tablesOf } from './tables.js';

const PAGE = 'docs/performance.md';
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

/** Rewrites the page's results. */
export function writePage(results: Results): void {
  const names = SCENARIOS.map(({ name }) => name);
  const figures = names.flatMap((name) => results[name]?.figures ?? []);
  const missing = names.filter((name) => !(name in results));
  const peers = [...new Set(figures.flatMap(({ version }) => version ?? []))].map((peer) => `, beside ${peer}`);

  const parts = [
    ...(figures.length > 0 ? [`Measured by \`npm run bench\` on ${machinesOf(results)}${peers.join('')}.`] : []),
    ...tablesOf(figures),
    ...(missing.length > 0 ? [`No result is stored for ${missing.map((name) => `\`${name}\``).join(', ')}.`] : []),
  ];
  const page = readFileSync(PAGE, 'utf8');
  assert(BETWEEN_MARKERS.test(page), `${PAGE} has lost the markers around its results`);
  writeFileSync(
    PAGE,
    page.replace(BETWEEN_MARKERS, () => `\n\n${parts.join('\n\n')}\n\n`),
  );
}
