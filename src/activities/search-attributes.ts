import { getClient, log } from '@temporalio/activity';
import { Connection } from '@temporalio/client';
import { NativeConnection } from '@temporalio/worker';
import { SearchAttribute } from '../model/protocol.js';

/** Temporal's `IndexedValueType`. */
const KEYWORD = 2;
const BOOL = 5;
const TYPES = {
  [SearchAttribute.stack]: KEYWORD,
  [SearchAttribute.region]: KEYWORD,
  [SearchAttribute.status]: KEYWORD,
  [SearchAttribute.needsAttention]: BOOL,
};
const CALL_MS = 2000;
const RECHECK_MS = 60_000;

/** Returns a function that says whether workflows may set the search attributes, having added them where it may. */
export function searchAttributeCheck(): () => Promise<boolean> {
  let last: { at: number; verdict: Promise<boolean> } | undefined;
  return () => {
    if (!last || Date.now() > last.at + RECHECK_MS) last = { at: Date.now(), verdict: ensure() };
    return last.verdict;
  };
}

async function ensure(): Promise<boolean> {
  if (await areUsable()) return true;
  const client = getClient();
  const { connection, options } = client;
  if (connection instanceof NativeConnection || connection instanceof Connection) {
    const adding = (): Promise<unknown> =>
      connection.operatorService.addSearchAttributes({ namespace: options.namespace, searchAttributes: TYPES });
    await client
      .withDeadline(Date.now() + CALL_MS, adding)
      .catch((error: unknown) => log.debug('The search attributes could not be added', { error }));
  }
  return areUsable();
}

/** A query needs no operator's rights, and also fails while a new attribute has yet to reach the server's caches. */
function areUsable(): Promise<boolean> {
  const client = getClient();
  const query = Object.entries(TYPES)
    .map(([name, type]) => `${name} = ${type === BOOL ? 'true' : "'-'"}`)
    .join(' AND ');
  return client
    .withDeadline(Date.now() + CALL_MS, () => client.workflow.count(query))
    .then(
      () => true,
      () => false,
    );
}
