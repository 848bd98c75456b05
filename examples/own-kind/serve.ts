import { startDnsService } from './service.js';

const { url } = await startDnsService(8053);
console.log(`DNS_URL=${url}`);
