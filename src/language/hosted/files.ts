// The arguments of hosted types that name a file to upload. The client submits it, as the worker's disk is not the stack's.
import type { BlockSchema } from '../../kinds/schema.js';
import { own } from '../../model/json.js';
import { UnsupportedError } from '../faults.js';
import type { Disk } from '../functions/builtin.js';
import { UNKNOWN_PATH } from '../functions/scalars/files.js';
import type { Path } from '../issues.js';
import { type Plain, UNKNOWN } from '../plain.js';
import { locate } from '../template.js';

const FILE_ARGUMENTS: Record<string, string> = {
  aws_lambda_function: 'filename',
  aws_lambda_layer_version: 'filename',
  aws_s3_bucket_object: 'source',
  aws_s3_object: 'source',
};

export function fileArgumentOf({ type }: Pick<BlockSchema, 'type'>): string | undefined {
  return own(FILE_ARGUMENTS, type);
}

/** In Base64. @throws StackError */
export function contentAt(file: Plain, disk: Disk, path: Path): Plain {
  if (typeof file === 'string') return locate(path, () => disk(file, 'base64'));
  askForUnknown(disk, path);
  return UNKNOWN;
}

/** @throws StackError unless the stack is only being checked */
export function askForUnknown(disk: Disk, path: Path): void {
  locate(path, () => {
    try {
      disk('', UNKNOWN_PATH);
    } catch {
      throw new UnsupportedError(
        "cannot depend on a resource or a lookup, as the client's files are read before those",
      );
    }
  });
}
