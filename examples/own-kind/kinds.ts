// A kind of a team's own: a record in the DNS service of service.ts.
import {
  type Calls,
  claim,
  integer,
  type Kind,
  type Observation,
  ProblemError,
  type ProblemKind,
  text,
  waitUntilReady,
  z,
} from 'holdfast/kinds';
import type { DnsRecord } from './service.js';

const schema = z.object({
  name: text().describe('The host name.'),
  address: text().describe('What it resolves to.'),
  ttl: integer(1, 86_400).default(300).describe('In seconds.'),
});

type Args = z.output<typeof schema>;

/** The answers which say that nothing was changed. After any other error, Holdfast takes the outcome for unknown. */
const REFUSALS: Record<number, ProblemKind> = {
  400: 'invalid',
  403: 'denied',
  404: 'not-found',
  409: 'conflict',
  429: 'passing',
};

async function request(signal: AbortSignal, method: string, path: string, body?: object): Promise<DnsRecord[]> {
  const response = await fetch(new URL(path, process.env.DNS_URL), { method, signal, body: JSON.stringify(body) });
  const answer = await response.text();
  if (response.ok) return JSON.parse(answer);
  throw new ProblemError(REFUSALS[response.status] ?? 'unknown', `Http${response.status}`, answer);
}

function list(calls: Calls): Promise<DnsRecord[]> {
  return calls.read((signal) => request(signal, 'GET', '/records'));
}

function observe({ id, name, address, ttl }: DnsRecord): Observation<Args> {
  return { id, status: 'ready', args: { name, address, ttl }, attributes: {} };
}

export const dnsRecord: Kind<Args, Calls> = {
  type: 'dns_record',
  summary: 'A host name.',
  schema,
  attributes: { id: "The service's ID for it." },
  updatable: ['address', 'ttl'],
  claims: ({ name }) => claim('name', name),

  // The service refuses a second record of one name. The attempt key, kept in the comment, says whose the first is.
  ifUnanswered: 'find-then-resend',
  create: (calls, { args, key }) =>
    calls.change((signal) => request(signal, 'POST', '/records', { ...args, comment: key })),
  async find(calls, { key }) {
    const isOurs = ({ comment }: DnsRecord): boolean =>
      key.endsWith('*') ? comment.startsWith(key.slice(0, -1)) : comment === key;
    return (await list(calls)).filter(isOurs).map(observe);
  },
  async read(calls, members) {
    return (await list(calls)).filter((record) => members.some(({ id }) => id === record.id)).map(observe);
  },

  steps: [
    waitUntilReady(),
    {
      name: 'update the record',
      on: ['address', 'ttl'],
      async act(calls, { id, to: { address, ttl } }) {
        await calls.change((signal) =>
          request(signal, 'PATCH', `/records/${encodeURIComponent(id)}`, { address, ttl }),
        );
      },
    },
  ],

  notFound: /^Http404$/,
  async remove(calls, { id }) {
    await calls.change((signal) => request(signal, 'DELETE', `/records/${encodeURIComponent(id)}`));
    return 'gone';
  },
};

export default [dnsRecord];
