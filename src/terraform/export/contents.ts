// A block's arguments as Terraform takes them.
import { omit, uniq } from 'es-toolkit';
import { WRITE_ONLY } from '../../language/hosted/arguments.js';
import { shapesOf } from '../../language/provider/shapes.js';
import { PROVIDER_ARGUMENT, WRITE_ONLY_ARGUMENT } from '../../model/hosted.js';
import type { JsonObject } from '../../model/json.js';
import { type Shapes, shapesIn } from './body.js';
import { DISK_BLOCKS, terraformArgs, terraformPaths } from './dialects.js';
import { secretsOf } from './ignored.js';
import { type Resource, secretText } from './resources.js';

export interface Contents {
  /** One for each member. */
  bodies: JsonObject[];
  shapes: Shapes;
  sensitive: string[];
}

export function nativeContents(resource: Resource): Contents {
  const { kind, members, sensitive } = resource;
  const shapes = shapesOf(kind);
  // A digest is of no use to Terraform.
  for (const name of secretsOf(resource)) delete shapes[name];
  // An import cannot read it, so Terraform would plan to set it.
  delete shapes.user_data_replace_on_change;
  // There a disk's block has tags of its own.
  for (const disk of DISK_BLOCKS.map((name) => shapes[name])) {
    if (disk && 'fields' in disk && shapes.volume_tags) disk.fields.tags = shapes.volume_tags;
  }
  const bodies = members.map((member) => ({
    ...terraformArgs(kind.type, member),
    ...Object.fromEntries((kind.secret ?? []).map((name) => [name, secretText(resource, member, name)])),
  }));
  return { bodies, shapes, sensitive: terraformPaths(sensitive) };
}

/** Nothing keeps the value of a write-only argument, so a variable stands for it. */
export function hostedContents({ members, sensitive, handover }: Resource): Contents {
  const bodies = members.map(({ args }) => omit(args, [PROVIDER_ARGUMENT, WRITE_ONLY_ARGUMENT]));
  const writeOnly = bodies.flatMap((body) => Object.keys(body).filter((name) => body[name] === WRITE_ONLY));
  return { bodies, shapes: shapesIn(bodies, handover.layout), sensitive: uniq([...sensitive, ...writeOnly]) };
}
