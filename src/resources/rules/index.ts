import type { Kind } from '../kind.js';

export const RULES_KINDS: readonly Kind[] = [];
