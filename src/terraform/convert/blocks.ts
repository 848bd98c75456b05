// Converts one resource or lookup: its arguments, and what Terraform lets every block have.

import { uniq } from 'es-toolkit';
import type { BlockSchema } from '../../kinds/schema.js';
import { literal, objectOf } from '../../language/expression/syntax.js';
import { shapesOf } from '../../language/shapes.js';
import { definedEntries, type JsonObject } from '../../model/json.js';
import { bareText, bodiesIn, labelledBodies, type SourceBlock } from '../read/configuration.js';
import { convertArguments, type Entries } from './arguments.js';
import { inside, type Place } from './findings.js';
import { convertLifecycle } from './lifecycle.js';
import { respelled } from './spellings.js';
import type { Translator } from './translator.js';

export function convertBlock(block: SourceBlock, kind: BlockSchema, translator: Translator): Entries {
  const { count, for_each, depends_on, timeouts, lifecycle, provisioner, provider: _, ...body } = respelled(block);
  const { findings } = translator.project;
  const place: Place = { block, path: [] };
  for (const {
    labels,
    body: { when },
  } of labelledBodies(provisioner, 1)) {
    const here = inside(place, 'provisioner');
    const message = `provisioners (${labels.join()}) are not supported`;
    if (bareText(when) === 'destroy')
      findings.refuse(here, `${message}, so a deletion would go ahead without this one`);
    else findings.fault(here, message);
  }
  if (kind.type === 'aws_subnets' && block.labels[0] === kind.type) {
    findings.notice(place, 'its ids are ordered by zone, so an index can pick another subnet than it did in Terraform');
  }

  const unlessEmpty = (name: string, entries: Entries): Entries =>
    entries.length > 0 ? [[name, objectOf(entries)]] : [];
  const dependencies = dependenciesIn([depends_on ?? []].flat().map(bareText), inside(place, 'depends_on'), translator);
  return [
    ...definedEntries({ count, for_each }).map(([name, value]): Entries[number] => [
      name,
      translator.value(value, inside(place, name)),
    ]),
    ...convertArguments(body, shapesOf(kind), place, translator),
    ...definedEntries({ depends_on: dependencies.length > 0 ? literal(dependencies) : undefined }),
    ...unlessEmpty(
      'timeouts',
      bodiesIn(timeouts).flatMap((part) => convertTimeouts(part, inside(place, 'timeouts'), translator)),
    ),
    ...unlessEmpty(
      'lifecycle',
      bodiesIn(lifecycle).flatMap((part) => convertLifecycle(part, body, inside(place, 'lifecycle'), translator)),
    ),
  ];
}

/** Only resources need waiting for: lookups come first anyway, and what was left out is not the stack's to make. */
function dependenciesIn(written: string[], place: Place, { project }: Translator): string[] {
  const addresses = written.flatMap((text) => {
    const address = /^(data\.)?[^.]+\.[^.[]+/.exec(text)?.[0] ?? text;
    const block = project.named.get(address);
    if (!block) project.findings.fault(place, `${address} does not exist`);
    return block?.type === 'resource' && !project.leftOut.has(address) ? [address] : [];
  });
  if (place.block.type === 'resource' || addresses.length === 0) return uniq(addresses);
  project.findings.fault(place, 'a lookup cannot wait for a resource');
  return [];
}

function convertTimeouts(body: JsonObject, place: Place, translator: Translator): Entries {
  return definedEntries(body).flatMap(([name, value]): Entries => {
    if (name !== 'read') return [[name, translator.value(value, inside(place, name))]];
    translator.project.findings.notice(inside(place, name), 'dropped: reads have no timeout of their own');
    return [];
  });
}
