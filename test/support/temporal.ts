import { startTemporalServer } from '../../src/dev/temporal-server.js';

/** To a stack, a namespace that it has never been in is a database that has been lost. */
export const SPARE_NAMESPACES = ['after-one-loss', 'after-two-losses'];

/** One server for the whole run. Each test has its own task queue, stack name and simulator. */
export default async function setup(project) {
  const server = await startTemporalServer({
    // Far below the default, so that any test with a long wait also continues as new in the middle of it.
    dynamicConfig: { 'limit.historyCount.suggestContinueAsNew': 150 },
  });
  for (const namespace of SPARE_NAMESPACES)
    await server.connection.workflowService.registerNamespace({
      namespace,
      workflowExecutionRetentionPeriod: { seconds: 86_400 },
    });
  project.provide('temporalAddress', server.address);
  return () => server.stop();
}
