import { ExpressionError } from '../syntax.js';
import { asMap, asText, UNKNOWN, type Value } from '../value.js';
import { type Builtins, fail, type Surroundings } from './builtin.js';

/** Files are read where the stack is submitted, before anything is looked up or made. */
function read(path: Value | undefined, { readFile }: Surroundings): string {
  return path === UNKNOWN ? fail('file(): its path cannot depend on a resource or a lookup') : readFile(asText(path));
}

function templateFile([path, values]: Value[], surroundings: Surroundings): Value {
  const text = read(path, surroundings);
  if (values === UNKNOWN) return UNKNOWN;
  try {
    return surroundings.render(text, asMap(values));
  } catch (error) {
    if (error instanceof ExpressionError) error.message = `templatefile("${asText(path)}"): ${error.message}`;
    throw error;
  }
}

export const FILE_FUNCTIONS: Builtins = {
  file: { arity: [1], takes: 'anything', readsFile: true, call: ([path], surroundings) => read(path, surroundings) },
  templatefile: { arity: [2], takes: 'anything', readsFile: true, call: templateFile },
};
