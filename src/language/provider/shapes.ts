// Terraform's syntax tells nested blocks from maps, which a stack file's does not. The schemas say which is which.
import { z } from 'zod';
import type { BlockSchema } from '../../kinds/schema.js';
import { mapValues } from '../../model/json.js';
import { ANY, BOOL, NUMBER, STRING, type Type } from '../values/types.js';

export type Shapes = Record<string, Shape>;

export type Shape = {
  accepts(value: unknown): boolean;
  /** The value that it has where it is left out. */
  unset: unknown;
} & ({ is: 'scalar' | 'list' | 'map'; item: Type } | { is: 'block' | 'blocks'; fields: Shapes });

function coreOf(schema: z.core.$ZodType): z.core.$ZodType {
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault) return coreOf(schema.unwrap());
  if (schema instanceof z.ZodPipe) return coreOf(schema.in instanceof z.ZodTransform ? schema.out : schema.in);
  return schema;
}

const PRIMITIVES: Record<string, Type> = { string: STRING, enum: STRING, number: NUMBER, boolean: BOOL };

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
  const isMap = core instanceof z.ZodMap || core instanceof z.ZodRecord;
  const { type } = (isMap ? coreOf(core.valueType) : item)._zod.def;
  return {
    is: core instanceof z.ZodArray ? 'list' : isMap ? 'map' : 'scalar',
    item: PRIMITIVES[type] ?? ANY,
    accepts,
    unset,
  };
}

export function shapesOf(kind: BlockSchema): Shapes {
  return mapValues(kind.schema.shape, shapeOf);
}
