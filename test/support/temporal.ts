import { startTemporalServer } from '../../src/dev/temporal-server.js';

/** One server for the whole run. Each test has its own task queue, stack name and simulator. */
export default async function setup(project) {
  const server = await startTemporalServer({
    // Far below the default, so that any test with a long wait also continues as new in the middle of it.
    dynamicConfig: { 'limit.historyCount.suggestContinueAsNew': 150 },
  });
  project.provide('temporalAddress', server.address);
  return () => server.stop();
}
