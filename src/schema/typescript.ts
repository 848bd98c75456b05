// The declarations of `Stack` and of each kind. They are stricter than a file is: a number is a number, and not "40".
import { type FieldOutline, type KindOutline, type Outline, stackOutline } from './outline.js';

/** Aliases and not interfaces, as only an alias can be passed where `Json` is asked for. */
export function stackDeclarations(): string {
  const fields = stackOutline();
  const kinds = fields.flatMap(({ value }) => (value.is === 'section' ? value.kinds : []));
  return [
    "import type { Json } from './model/json.js';",
    `${comment('Text with a `${…}` in it, whose value is checked once it is known.')}export type Expression = \`\${string}\\\${\${string}\`;`,
    `${comment('What a stack file holds.')}export type Stack = ${objectOf(fields, '')};`,
    ...kinds.map(declarationOf),
  ].join('\n\n');
}

function declarationOf({ typeName, summary, fields }: KindOutline): string {
  return `${comment(summary)}export type ${typeName} = ${objectOf(fields, '')};`;
}

function objectOf(fields: FieldOutline[], indent: string): string {
  const inner = `${indent}  `;
  const lines = fields.map(({ name, isRequired, description, value }) => {
    const type = typeOf(value, inner);
    return `${comment(description, inner)}${inner}${name}${isRequired ? `: ${type}` : `?: ${type} | null`};\n`;
  });
  return `{\n${lines.join('')}${indent}}`;
}

function typeOf(outline: Outline, indent: string): string {
  switch (outline.is) {
    case 'anything':
      return 'Json';
    case 'text':
      return 'string';
    case 'boolean':
    case 'number':
      return `${outline.is} | Expression`;
    case 'choice':
      return `${outline.choices.map((choice) => JSON.stringify(choice)).join(' | ')} | Expression`;
    case 'list': {
      const item = typeOf(outline.item, indent);
      return `Array<${item}> | ${outline.takesOne ? item : 'Expression'}`;
    }
    case 'map':
      return `{ [key: string]: ${typeOf(outline.value, indent)} } | Expression`;
    case 'block':
      return `${objectOf(outline.fields, indent)} | Expression`;
    case 'section': {
      const lines = outline.kinds.map(
        ({ type, typeName }) => `${indent}  [address: \`${type}.\${string}\`]: ${typeName};\n`,
      );
      return `{\n${lines.join('')}${indent}}`;
    }
  }
}

function comment(text: string | undefined, indent = ''): string {
  return text === undefined ? '' : `${indent}/** ${text.replaceAll('*/', '*\\/')} */\n`;
}
