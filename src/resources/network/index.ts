import type { Kind } from '../kind.js';
import { subnet } from './subnet.js';
import { vpc } from './vpc.js';

export const NETWORK_KINDS: readonly Kind[] = [vpc, subnet];
