import { expect, test } from 'vitest';
import { runCampaign } from './campaign.js';

const SEEDS = [1, 2, 3, 4, 5, 6, 7, 8];

test('a few fixed sequences break no invariant', { timeout: 600_000 }, async () => {
  const { figures, failures } = await runCampaign({ seeds: SEEDS, lanes: SEEDS.length, shrinkMs: 0 });

  expect(failures).toEqual([]);
  expect(figures.faults.total).toBeGreaterThan(SEEDS.length);
});
