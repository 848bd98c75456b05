// What Terraform works out itself before it asks a provider for a plan.
import { bodiesOf, mapBodies } from '../../../language/hosted/fields.js';
import { isKnown, isMap, type Plain, type PlainMap } from '../../../language/plain.js';
import type { Field, Fields, Nested } from '../../../model/hosted.js';
import { equal, mapValues } from '../../../model/json.js';

/** The arguments with every name of the schema. A block that is left out is empty, and not null. */
export function configurationOf(fields: Fields, args: PlainMap): PlainMap {
  return mapValues(fields, (field, name): Plain => {
    const value = args[name] ?? null;
    if ('type' in field) return value;
    if (value !== null || !field.isBlock) return mapBodies(field, value, (body) => configurationOf(field.fields, body));
    if (field.nesting === 'group') return configurationOf(field.fields, {});
    return field.nesting === 'single' ? null : field.nesting === 'map' ? {} : [];
  });
}

/** The configuration, with what the provider works out taken from the state that there is. */
export function proposedState(fields: Fields, prior: PlainMap, config: PlainMap): PlainMap {
  return mapValues(fields, (field, name): Plain => {
    const [had, asked]: [Plain, Plain] = [prior[name] ?? null, config[name] ?? null];
    if (field.writeOnly) return null;
    if (asked === null && field.computed) return had;
    return 'type' in field ? asked : proposedBodies(field, had, asked);
  });
}

function proposedBodies(field: Field & Nested, had: Plain, asked: Plain): Plain {
  const { nesting, fields } = field;
  const unclaimed = new Set(bodiesOf(field, had));
  const counterpartOf = (body: PlainMap, key?: string | number): Plain | undefined => {
    if (nesting !== 'set')
      return key === undefined ? had : Array.isArray(had) ? had[Number(key)] : isMap(had) ? had[key] : null;
    // A member of a set has no place, so it is the one that differs only in what the provider works out.
    const match = isKnown(body)
      ? [...unclaimed].find((old) => equal(proposedState(fields, old, body), old))
      : undefined;
    if (match) unclaimed.delete(match);
    return match;
  };
  return mapBodies(field, asked, (body, key) => {
    const old = counterpartOf(body, key);
    return proposedState(fields, isMap(old) ? old : {}, body);
  });
}
