// Writes what the package derives from the zod schemas: the JSON Schema, and its entry point's types with `Stack`.
import { writeFileSync } from 'node:fs';
import { stackJsonSchema } from '../dist/schema/json-schema.js';
import { stackDeclarations } from '../dist/schema/typescript.js';

writeFileSync('dist/stack.schema.json', `${JSON.stringify(stackJsonSchema(), null, 2)}\n`);
writeFileSync('dist/holdfast.d.ts', `export * from './index.js';\n${stackDeclarations()}\n`);
