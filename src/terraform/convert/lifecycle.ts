// A stack has `prevent_destroy`. Each other setting of `lifecycle` can go only where that changes nothing.
import { definedEntries, type Json, type JsonObject, own } from '../../model/json.js';
import { covers, isTagMap } from '../../model/paths.js';
import { kindOf } from '../../resources/index.js';
import { isMap } from '../../stack/expression/value.js';
import { bareText, labelledBodies } from '../read/configuration.js';
import { shapesOf } from '../shapes.js';
import type { Entries } from './arguments.js';
import { inside, type Place } from './findings.js';
import type { Translator } from './translator.js';

const DROPPED: Record<string, string> = {
  create_before_destroy: 'Holdfast makes a replacement first wherever EC2 allows both',
  precondition: 'a stack has no checks',
  postcondition: 'a stack has no checks',
};

/** @param body The block's arguments. */
export function convertLifecycle(
  settings: JsonObject,
  body: JsonObject,
  place: Place,
  translator: Translator,
): Entries {
  const { findings } = translator.project;
  return definedEntries(settings).flatMap(([name, value]): Entries => {
    const here = inside(place, name);
    const reason = own(DROPPED, name);
    if (name === 'prevent_destroy') return [[name, translator.value(value, here)]];
    if (Array.isArray(value) && value.length === 0) return [];
    if (reason) findings.notice(here, `dropped: ${reason}`);
    else if (name === 'ignore_changes' && place.block.type === 'resource') dropIgnoring(value, body, here, translator);
    else findings.fault(here, 'this setting is not supported');
    return [];
  });
}

function dropIgnoring(written: Json, body: JsonObject, place: Place, translator: Translator): void {
  const { findings } = translator.project;
  const kind = kindOf(place.block.address);
  const shapes = shapesOf(kind);
  const dynamics = labelledBodies(body.dynamic, 1).flatMap(({ labels }) => labels);
  const isActedOn = (path: string): boolean => {
    if (path === 'all' || path === '*') return true;
    const [, name = '', key] = /^(\w*)(?:\W+([^"]+))?/.exec(path.replace(/^user_data_base64/, 'user_data')) ?? [];
    if (isTagMap(name)) {
      const tags = translator.peek(translator.value(body[name] ?? {}, { ...place, path: [name] }));
      return !isMap(tags) || (key === undefined ? name in body : Object.hasOwn(tags, key));
    }
    // Terraform needs this only because its import cannot read a public key.
    if (name === 'public_key' || !own(shapes, name)) return false;
    const isLeftAlone =
      name in kind.attributes || covers(kind.keptWhenUnset, name) || own(shapes, name)?.is === 'block';
    return name in body || dynamics.includes(name) || !isLeftAlone || covers(kind.clearedWhenUnset, name);
  };
  const actedOn = [written].flat().map(bareText).filter(isActedOn);
  if (actedOn.length === 0) findings.notice(place, 'dropped: Holdfast does not need it');
  else findings.fault(place, `is not supported, so a plan would act on changes to ${actedOn.join(', ')}`);
}
