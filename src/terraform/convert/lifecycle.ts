// A stack has `prevent_destroy`. Each other setting of `lifecycle` can go only where that changes nothing.

import { catalogWith } from '../../kinds/ec2/schemas.js';
import { shapesOf } from '../../language/shapes.js';
import { definedEntries, type Json, type JsonObject, own } from '../../model/json.js';
import { covers, isTagMap } from '../../model/paths.js';
import { bareText, labelledBodies } from '../read/configuration.js';
import type { Entries } from './arguments.js';
import { inside, type Place } from './findings.js';
import { CONDITIONS } from './guards.js';
import type { Translator } from './translator.js';

/** The names under which a stack has what Terraform has under these. */
const RENAMED: Record<string, string> = {
  security_groups: 'vpc_security_group_ids',
  tags_all: 'tags',
  user_data_base64: 'user_data',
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
    if (name === 'prevent_destroy') return [[name, translator.value(value, here)]];
    // Conditions are refused with the other guards.
    if (CONDITIONS.includes(name) || (Array.isArray(value) && value.length === 0)) return [];
    if (name === 'create_before_destroy')
      findings.notice(here, 'dropped: Holdfast makes a replacement first wherever EC2 allows both');
    else if (name === 'ignore_changes' && place.block.type === 'resource') dropIgnoring(value, body, here, translator);
    else if (name === 'replace_triggered_by') findings.fault(here, 'this setting is not supported');
    else findings.refuse(here, 'this setting is not supported');
    return [];
  });
}

function dropIgnoring(written: Json, body: JsonObject, place: Place, translator: Translator): void {
  const { findings } = translator.project;
  const kind = catalogWith().kindOf(place.block.address);
  const shapes = shapesOf(kind);
  const dynamics = labelledBodies(body.dynamic, 1).flatMap(({ labels }) => labels);
  const isActedOn = (path: string): boolean => {
    if (path === 'all' || path === '*') return true;
    const [root = ''] = /^\w*/.exec(path) ?? [];
    const name = own(RENAMED, root) ?? root;
    if (!own(shapes, name)) return false;
    // Even a tag that the block does not set: if an earlier apply set it, the next removes it.
    if (isTagMap(name)) return true;
    const isLeftAlone =
      name in kind.attributes || covers(kind.keptWhenUnset, name) || own(shapes, name)?.is === 'block';
    return name in body || dynamics.includes(name) || !isLeftAlone || covers(kind.clearedWhenUnset, name);
  };
  const actedOn = [written].flat().map(bareText).filter(isActedOn);
  if (actedOn.length === 0) findings.notice(place, 'dropped: Holdfast does not need it');
  else
    findings.refuse(
      place,
      `is not supported, so a plan would act on changes to ${actedOn.join(', ')}. Take it out to allow that`,
    );
}
