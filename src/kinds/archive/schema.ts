// `archive_file`, which the client makes from its own files. A provider on a worker would not have them.
import { z } from 'zod';
import { block, flag, listOf, matching, oneOf, repeated, text } from '../../language/fields.js';
import type { Disk } from '../../language/functions/builtin.js';
import { NUMBER } from '../../language/values/types.js';
import { canonical, type JsonObject, mapValues } from '../../model/json.js';
import { type BlockSchema, needs } from '../schema.js';

/** Starts what is asked of the disk about the archive's path. The other arguments follow, and the answer is its attributes. */
export const ZIP = 'zip ';

const schema = z.object({
  type: oneOf('zip').describe('Always `zip`.'),
  output_path: text().describe('The path at which the rest of the stack finds it. Nothing is written there.'),
  source_dir: text().optional().describe('A folder to pack.'),
  source_file: text().optional().describe('One file to pack.'),
  source_content: text({ min: 0 }).optional().describe('Text to pack.'),
  source_content_filename: text().optional().describe('The name of that text in the archive.'),
  source: repeated(block({ content: text({ min: 0 }).describe('Its text.'), filename: text().describe('Its name.') }))
    .default([])
    .describe('Several texts to pack.'),
  excludes: listOf(text()).default([]).describe('Patterns, as `fileset` takes, for what to leave out of `source_dir`.'),
  exclude_symlink_directories: flag().default(false).describe('Leaves out the folders that are only linked to.'),
  output_file_mode: matching(/^[0-7]{3,4}$/, 'a mode such as 0644')
    .optional()
    .describe("Takes the place of each file's own mode."),
});
export type ArchiveQuery = z.output<typeof schema>;

const SOURCES = ['source_dir', 'source_file', 'source_content'] as const;

export const archiveSchema: BlockSchema<ArchiveQuery> = {
  type: 'archive_file',
  summary: "A zip archive of the client's files, which is submitted with the stack.",
  schema,
  attributes: {
    id: 'Its SHA-1.',
    output_size: 'In bytes.',
    output_md5: 'In hexadecimal.',
    output_sha: 'Its SHA-1, in hexadecimal.',
    output_sha256: 'In hexadecimal.',
    output_sha512: 'In hexadecimal.',
    output_base64sha256: 'In Base64.',
    output_base64sha512: 'In Base64.',
    ...mapValues(schema.shape, () => 'As given.'),
  },
  terraform: { types: { output_size: NUMBER } },
  check: ({ source = [] }, isSet) => [
    ...needs(
      SOURCES.filter(isSet).length + Math.min(source.length, 1) === 1,
      'source_dir',
      'exactly one source has to be given',
    ),
    ...needs(
      isSet('source_content') === isSet('source_content_filename'),
      'source_content_filename',
      'goes with source_content',
    ),
  ],
  fromDisk: readArchive,
};

export function readArchive({ output_path, ...rest }: ArchiveQuery, disk: Disk): JsonObject {
  return { ...rest, output_path, ...JSON.parse(disk(output_path, ZIP + canonical(rest))) };
}
