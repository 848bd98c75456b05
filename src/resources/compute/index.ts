import type { Kind } from '../kind.js';
import { instance } from './instance.js';

export const COMPUTE_KINDS: readonly Kind[] = [instance];
