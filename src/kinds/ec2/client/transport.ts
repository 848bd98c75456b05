import { readFileSync } from 'node:fs';
import type { Agent } from 'node:http';
import { ProxyAgent } from 'proxy-agent';
import { ProblemError } from '../../errors.js';

export interface Transport {
  httpAgent: Agent;
  httpsAgent: Agent;
}

/**
 * The SDK's own agents know neither the usual proxy variables nor `AWS_CA_BUNDLE`. They also queue calls beyond 50
 * sockets, where a create could outwait its deadline. This one has no such limit.
 */
export function newTransport(ignoreProxy = false): Transport {
  const agent = new ProxyAgent({ keepAlive: true, ca: caBundle(), ...(ignoreProxy && { getProxyForUrl: () => '' }) });
  return { httpAgent: agent, httpsAgent: agent };
}

function caBundle(): Buffer | undefined {
  const path = process.env.AWS_CA_BUNDLE;
  try {
    return path ? readFileSync(path) : undefined;
  } catch {
    throw new ProblemError('identity', 'UnreadableCaBundle', `the worker cannot read AWS_CA_BUNDLE (${path})`);
  }
}
