// The JSON Schema for editors. It must never flag a valid stack, so it takes each spelling that Holdfast does, and
// leaves the rules that span arguments to `validate`.
import type { JsonObject } from '../model/json.js';
import { type FieldOutline, type KindOutline, type Outline, stackOutline } from './outline.js';

const EXPRESSION = { $ref: '#/definitions/Expression' };
const NULL = { type: 'null' };

export function stackJsonSchema(): JsonObject {
  const fields = stackOutline();
  const kinds = fields.flatMap(({ value }) => (value.is === 'section' ? value.kinds : []));
  return {
    // The draft that editors know best.
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: 'Holdfast stack',
    ...objectOf(fields),
    definitions: {
      Expression: { type: 'string', pattern: '\\$\\{' },
      ...Object.fromEntries(kinds.map((kind) => [kind.typeName, bodyOf(kind)])),
    },
  };
}

function bodyOf({ summary, fields, mayLackBody }: KindOutline): JsonObject {
  return { description: summary, ...objectOf(fields), ...(mayLackBody && { type: ['object', 'null'] }) };
}

function objectOf(fields: FieldOutline[]): JsonObject {
  const properties = fields.map(({ name, isRequired, description, value }): [string, JsonObject] => [
    name,
    { description, ...anyOf(value, isRequired ? [] : [NULL]) },
  ]);
  return {
    type: 'object',
    properties: Object.fromEntries(properties),
    required: fields.filter(({ isRequired }) => isRequired).map(({ name }) => name),
    additionalProperties: false,
  };
}

function anyOf(outline: Outline, others: JsonObject[] = []): JsonObject {
  if (outline.is === 'anything') return {};
  return { anyOf: [...formsOf(outline), ...(outline.is === 'section' ? [] : [EXPRESSION]), ...others] };
}

function formsOf(outline: Outline): JsonObject[] {
  switch (outline.is) {
    case 'anything':
      return [{}];
    case 'boolean':
      return [{ type: 'boolean' }, anyCase(['true', 'false', 'yes', 'no'])];
    case 'text':
      return [{ type: outline.takesScalars ? ['string', 'number', 'boolean'] : 'string', pattern: outline.pattern }];
    case 'number':
      return [
        { type: outline.isInteger ? 'integer' : 'number', minimum: outline.min, maximum: outline.max },
        { type: 'string', pattern: '^\\s*[-+]?[\\d.]+([eE][-+]?\\d+)?\\s*$' },
      ];
    case 'choice':
      return [{ enum: outline.choices }, ...(outline.ignoresCase ? [anyCase(outline.choices)] : [])];
    case 'list':
      return [{ type: 'array', items: anyOf(outline.item) }, ...(outline.takesOne ? formsOf(outline.item) : [])];
    case 'map':
      return [{ type: 'object', additionalProperties: anyOf(outline.value) }];
    case 'block':
      return [objectOf(outline.fields)];
    case 'section': {
      const patterns = outline.kinds.map(({ type, typeName }) => [
        `^${type}\\.`,
        { $ref: `#/definitions/${typeName}` },
      ]);
      return [{ type: 'object', patternProperties: Object.fromEntries(patterns), additionalProperties: false }];
    }
  }
}

function anyCase(words: string[]): JsonObject {
  const spelled = words.map((word) => word.replace(/[a-z]/g, (letter) => `[${letter}${letter.toUpperCase()}]`));
  return { type: 'string', pattern: `^(${spelled.join('|')})$` };
}
