import { fail } from '../../faults.js';
import { convert, mismatch } from '../../values/convert.js';
import { STRING } from '../../values/types.js';
import { Mapping, Null, Unknown, unmarked, type Value } from '../../values/value.js';
import { anything, type Builtins, builtin, type Parameter, type Surroundings } from '../builtin.js';

const NAME = /[\p{ID_Start}_][\p{ID_Continue}-]*/gu;

export const templateValues: Parameter<Value> = { ...anything, unknown: 'all' };

/** Renders as far as it can even where no name is known yet, as the template may read files of its own. */
export function renderTemplate(source: string, values: Value, { render }: Surroundings): Value {
  if (values instanceof Unknown) {
    const words = (source.match(NAME) ?? []).filter((word) => !['true', 'false', 'null'].includes(word));
    render(source, new Map(words.map((word) => [word, new Unknown()])));
    return new Unknown();
  }
  if (!(values instanceof Mapping)) return mismatch('a map', values);
  for (const name of values.entries.keys()) {
    if (name.match(NAME)?.[0] !== name) fail(`a template cannot refer to a value by the name ${JSON.stringify(name)}`);
  }
  const result = render(source, values.entries);
  return unmarked(result) instanceof Null ? fail('the template gives null') : result;
}

export const TEMPLATE_FUNCTIONS: Builtins = {
  templatestring: builtin(
    { parameters: [anything, templateValues], returns: STRING },
    ([source, values], _, surroundings) =>
      typeof source === 'string'
        ? convert(renderTemplate(source, values, surroundings), STRING)
        : mismatch(STRING, source),
  ),
};
