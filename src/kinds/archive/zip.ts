import { createHash } from 'node:crypto';
import { lstatSync, readFileSync, statSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { zipSync } from 'fflate';
import { filesMatching } from '../../glob.js';
import type { JsonObject } from '../../model/json.js';
import type { ArchiveQuery } from './schema.js';

/** Far more than packs into what a stack can hold. */
const MOST_BYTES = 32 * 1024 * 1024;

/** The provider's, so that an archive changes only with its contents. It is local, as a zip file has no time zone. */
const MODIFIED = new Date(2049, 0, 1);

const UNIX = 3;
const REGULAR_FILE = 0o100000;

type Sources = Omit<ArchiveQuery, 'output_path'>;

/** @throws RangeError past the limit */
export function zipOf(directory: string, query: Sources): Buffer {
  const { source, source_content: content = '', source_content_filename: filename, output_file_mode: mode } = query;
  let bytes = 0;
  const files = filesOf(directory, query).map(([name, path]) => {
    const stats = statSync(path);
    bytes += stats.size;
    if (!stats.isFile()) throw new Error(`${name} is not a regular file`);
    if (bytes > MOST_BYTES) throw new RangeError('over the limit of 32 MiB of files to pack');
    // As git has it, so that every checkout gives the same archive.
    return { name, data: readFileSync(path), own: stats.mode & 0o100 ? 0o755 : 0o644 };
  });
  const texts = [...source, ...(filename ? [{ filename, content }] : [])].map((one) => ({
    name: one.filename,
    data: Buffer.from(one.content),
    own: 0o644,
  }));
  if (files.length + texts.length === 0) throw new Error(`${query.source_dir} has no file to pack`);
  const entries = [...files, ...texts].map(({ name, data, own }) => {
    const attrs = (REGULAR_FILE | (mode === undefined ? own : Number.parseInt(mode, 8))) << 16;
    return [name, [data, { os: UNIX, attrs, mtime: MODIFIED }]];
  });
  return Buffer.from(zipSync(Object.fromEntries(entries)));
}

/** Each with its name in the archive, and its path. */
function filesOf(directory: string, query: Sources): [name: string, path: string][] {
  const { source_file: file, source_dir: folder, excludes, exclude_symlink_directories: skipsLinks } = query;
  if (file) return [[basename(file), resolve(directory, file)]];
  if (!folder) return [];
  const root = resolve(directory, folder);
  const matching = (pattern: string): string[] => filesMatching(root, '.', pattern);
  const excluded = new Set(excludes.flatMap((pattern) => [...matching(pattern), ...matching(`${pattern}/**`)]));
  const isLinked = (name: string): boolean =>
    [...name.matchAll(/\//g)].some(({ index }) => lstatSync(join(root, name.slice(0, index))).isSymbolicLink());
  return matching('**')
    .filter((name) => !excluded.has(name) && !(skipsLinks && isLinked(name)))
    .map((name) => [name, join(root, name)]);
}

export function attributesOf(zip: Buffer): JsonObject {
  const digest = (algorithm: string, encoding: 'hex' | 'base64' = 'hex'): string =>
    createHash(algorithm).update(zip).digest(encoding);
  return {
    id: digest('sha1'),
    output_size: zip.length,
    output_md5: digest('md5'),
    output_sha: digest('sha1'),
    output_sha256: digest('sha256'),
    output_sha512: digest('sha512'),
    output_base64sha256: digest('sha256', 'base64'),
    output_base64sha512: digest('sha512', 'base64'),
  };
}
