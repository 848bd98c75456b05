import { startTemporalServer } from '../../src/dev/temporal-server.js';

/** To a stack, a namespace that it has never been in is a database that has been lost. */
export const SPARE_NAMESPACES = ['after-one-loss', 'after-two-losses'];

/** A client without the key could not list the namespace that the other tests share. */
export const ENCRYPTED_NAMESPACE = 'encrypted';

/** One server for the whole run. Each test has its own task queue, stack name and simulator. */
export default async function setup(project) {
  const server = await startTemporalServer({
    // Far below the default, so that any test with a long wait also continues as new in the middle of it.
    dynamicConfig: { 'limit.historyCount.suggestContinueAsNew': 150 },
  });
  for (const namespace of [...SPARE_NAMESPACES, ENCRYPTED_NAMESPACE])
    await server.connection.workflowService.registerNamespace({
      namespace,
      workflowExecutionRetentionPeriod: { seconds: 86_400 },
    });
  project.provide('temporalAddress', server.address);
  return () => server.stop();
}
