// The JSON Schema for editors. It must never flag a valid stack, so it takes each spelling that Holdfast does, and
// leaves the rules that span arguments to `validate`. The TypeScript types are made from it, and `tsType` says where
// they differ: they are stricter than a file is, so a number is a number, and not "40".
import type { JsonObject } from '../model/json.js';
import { type FieldOutline, type KindOutline, type Outline, stackOutline } from './outline.js';

const EXPRESSION = { $ref: '#/definitions/Expression', tsType: 'Expression' };
const ANYTHING = { tsType: 'Json' };
const NULL = { type: 'null' };

export function stackJsonSchema(): JsonObject {
  const fields = stackOutline();
  const kinds = fields.flatMap(({ value }) => (value.is === 'section' ? value.kinds : []));
  return {
    // The draft that editors know best.
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: 'Holdfast stack',
    description: 'What a stack file holds.',
    ...objectOf(fields),
    definitions: {
      Expression: {
        description: 'Text with a `${…}` in it, whose value is checked once it is known.',
        type: 'string',
        pattern: '\\$\\{',
        tsType: '`${string}\\${${string}`',
      },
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
  if (outline.is === 'anything') return ANYTHING;
  return { anyOf: [...formsOf(outline), ...(outline.is === 'section' ? [] : [EXPRESSION]), ...others] };
}

function formsOf(outline: Outline): JsonObject[] {
  switch (outline.is) {
    case 'anything':
      return [ANYTHING];
    case 'boolean':
      return [{ type: 'boolean' }, anyCase(['true', 'false', 'yes', 'no'])];
    case 'text': {
      const type = outline.takesScalars ? ['string', 'number', 'boolean'] : 'string';
      return [{ type, pattern: outline.pattern, tsType: 'string' }];
    }
    case 'number':
      return [
        { type: outline.isInteger ? 'integer' : 'number', minimum: outline.min, maximum: outline.max },
        looseSpelling('^\\s*[-+]?[\\d.]+([eE][-+]?\\d+)?\\s*$'),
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
      // Left to itself, the generator would let any address hold any kind.
      const addresses = outline.kinds.map(({ type, typeName }) => `[address: \`${type}.\${string}\`]: ${typeName}`);
      const tsType = `{ ${addresses.join('; ')} }`;
      // Any other type is its provider's to check.
      const additionalProperties = { type: ['object', 'null'] };
      return [{ type: 'object', patternProperties: Object.fromEntries(patterns), additionalProperties, tsType }];
    }
  }
}

function anyCase(words: string[]): JsonObject {
  const spelled = words.map((word) => word.replace(/[a-z]/g, (letter) => `[${letter}${letter.toUpperCase()}]`));
  return looseSpelling(`^(${spelled.join('|')})$`);
}

/** In TypeScript, the only text that can stand for another type's value is an expression. */
function looseSpelling(pattern: string): JsonObject {
  return { type: 'string', pattern, tsType: 'Expression' };
}
