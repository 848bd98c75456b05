// Writes docs/reference/ afresh from the compiled definitions.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { referencePages } from '../dist/dev/reference.js';

const pages = referencePages();
const folder = new URL('../docs/reference/', import.meta.url);
rmSync(folder, { recursive: true, force: true });
mkdirSync(folder);
for (const [name, text] of Object.entries(pages)) writeFileSync(new URL(name, folder), text);
