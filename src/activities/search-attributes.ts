import { setTimeout as sleep } from 'node:timers/promises';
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
/** How long a request waits for new attributes to reach the server's caches. Its activity has ten seconds in all. */
const SETTLE_MS = 5000;
const POLL_MS = 250;

/** With `added`, the namespace has them and the server's caches do not yet. */
type Standing = 'usable' | 'added' | 'missing';

/** Returns a function that says whether workflows may set the search attributes, having added them where it may. */
export function searchAttributeCheck(): () => Promise<boolean> {
  let last: { at: number; standing: Promise<Standing> } | undefined;
  return async () => {
    if (!last || Date.now() > last.at + RECHECK_MS) last = { at: Date.now(), standing: ensure() };
    const standing = await last.standing;
    return standing === 'added' ? areUsable() : standing === 'usable';
  };
}

async function ensure(): Promise<Standing> {
  const until = Date.now() + SETTLE_MS;
  if (await areUsable()) return 'usable';
  if (!(await add())) return (await areUsable()) ? 'usable' : 'missing';
  while (!(await areUsable())) {
    if (Date.now() >= until) return 'added';
    await sleep(POLL_MS);
  }
  return 'usable';
}

/** Whether the namespace now has them. Adding what it already has succeeds. */
async function add(): Promise<boolean> {
  const client = getClient();
  const { connection, options } = client;
  if (!(connection instanceof NativeConnection || connection instanceof Connection)) return false;
  try {
    await client.withDeadline(Date.now() + CALL_MS, () =>
      connection.operatorService.addSearchAttributes({ namespace: options.namespace, searchAttributes: TYPES }),
    );
    return true;
  } catch (error) {
    log.debug('The search attributes could not be added', { error });
    return false;
  }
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
