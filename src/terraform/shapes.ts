// Terraform's syntax tells nested blocks from maps, which a stack file's does not. The schemas say which is which.
import { z } from 'zod';
import type { BlockSchema } from '../kinds/schema.js';
import { mapValues } from '../model/json.js';

export type Shapes = Record<string, Shape>;

export type Shape = {
  accepts(value: unknown): boolean;
  /** The value that it has where it is left out. */
  unset: unknown;
} & ({ is: 'scalar' | 'list' | 'map' } | { is: 'block' | 'blocks'; fields: Shapes });

function coreOf(schema: z.core.$ZodType): z.core.$ZodType {
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault) return coreOf(schema.unwrap());
  if (schema instanceof z.ZodPipe) return coreOf(schema.in instanceof z.ZodTransform ? schema.out : schema.in);
  return schema;
}

function shapeOf(schema: z.core.$ZodType): Shape {
  const accepts = (value: unknown): boolean => z.safeParse(schema, value).success;
  const unset = z.safeParse(schema, undefined).data;
  const core = coreOf(schema);
  const item = core instanceof z.ZodArray ? coreOf(core.element) : core;
  if (item instanceof z.ZodObject) {
    return {
      is: item === core ? 'block' : 'blocks',
      fields: mapValues<z.core.$ZodType, Shape>(item.shape, shapeOf),
      accepts,
      unset,
    };
  }
  return { is: core instanceof z.ZodArray ? 'list' : core instanceof z.ZodMap ? 'map' : 'scalar', accepts, unset };
}

export function shapesOf(kind: BlockSchema): Shapes {
  return mapValues(kind.schema.shape, shapeOf);
}
