// Stands in for a team's DNS service. It keeps its records in memory.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

export interface DnsRecord {
  id: string;
  name: string;
  address: string;
  ttl: number;
  comment: string;
}

export interface DnsService {
  url: string;
  records: Map<string, DnsRecord>;
  close(): void;
}

export async function startDnsService(port = 0): Promise<DnsService> {
  const records = new Map<string, DnsRecord>();
  const handle = (method = '', id = '', body: DnsRecord): [status: number, answer: DnsRecord[] | string] => {
    if (method === 'GET') return [200, [...records.values()]];
    if (method === 'POST' && [...records.values()].some(({ name }) => name === body.name))
      return [409, `${body.name} exists`];
    if (method !== 'POST' && !records.has(id)) return [404, `there is no record ${id}`];
    const record = { ...records.get(id), ...body, id: id || randomUUID() };
    if (method === 'DELETE') records.delete(id);
    else records.set(record.id, record);
    return [200, [record]];
  };
  const server = createServer(async (request, response) => {
    const body = JSON.parse((await text(request)) || '{}');
    const [status, answer] = handle(request.method, request.url?.split('/')[2], body);
    response.writeHead(status).end(typeof answer === 'string' ? answer : JSON.stringify(answer));
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  const address = server.address();
  return {
    url: `http://127.0.0.1:${typeof address === 'object' && address?.port}`,
    records,
    close: () => server.close(),
  };
}
