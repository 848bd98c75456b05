// Holdfast's conformance suite, run for the DNS record by Node's own test runner.
import { after, test } from 'node:test';
import { conformanceChecks } from 'holdfast/conformance';
import { installRuntime } from 'holdfast/worker';
import kinds from './kinds.js';
import { startDnsService } from './service.js';

installRuntime('ERROR');
const { url, records, close } = await startDnsService();
process.env.DNS_URL = url;
after(close);

const checks = conformanceChecks({
  kinds,
  type: 'dns_record',
  args: { name: 'web.example.com', address: '192.0.2.1' },
  changes: [{ name: 'api.example.com' }, { address: '192.0.2.2', ttl: 60 }],
  inventory: async () => [...records.values()].map(({ name, address, ttl }) => ({ name, address, ttl })),
  deleteOutside: async (id) => records.delete(id),
});
for (const { name, run } of checks) test(name, run);
