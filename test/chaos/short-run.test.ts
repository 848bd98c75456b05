import { expect, test } from 'vitest';
import { runCampaign } from './campaign.js';

/** Between them they draw a cancel, a destroy during an apply, a deadline, and kills of the workers and the server. */
const SEEDS = [4, 6, 14, 15, 21, 30, 36, 38];

test('a few fixed sequences break no invariant', { timeout: 600_000 }, async () => {
  const { figures, failures } = await runCampaign({ seeds: SEEDS, lanes: SEEDS.length, shrinkMs: 0 });

  expect(failures).toEqual([]);
  expect(figures.faults.total).toBeGreaterThan(SEEDS.length);
});
