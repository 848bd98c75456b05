// Writes what the package derives from the zod schemas: the JSON Schema, and its entry point's types with `Stack`.
import { writeFileSync } from 'node:fs';
import { compile } from 'json-schema-to-typescript';
import { stackJsonSchema } from '../dist/schema/json-schema.js';

const schemaWithout = (...keywords) =>
  JSON.stringify(stackJsonSchema(), (key, value) => (keywords.includes(key) ? undefined : value), 2);

// Strict validators refuse a keyword that they do not know.
writeFileSync('dist/stack.schema.json', `${schemaWithout('tsType')}\n`);

// Each type is compiled alone, and names the others through `tsType`.
const { definitions, title: _title, ...Stack } = JSON.parse(schemaWithout('$ref'));
const declarations = await Promise.all(Object.entries({ Stack, ...definitions }).map(declarationOf));
const header = "export * from './index.js';\nimport type { Json } from './model/json.js';\n";
writeFileSync('dist/holdfast.d.ts', [header, ...declarations].join('\n'));

/** A union of one comes out as an alias, which unlike an interface is a `Json`. Only a file may leave a body null. */
function declarationOf([name, { description, ...body }]) {
  return compile({ description, anyOf: [{ ...body, type: 'object' }] }, name, { bannerComment: '' });
}
