// A provider's schemas, kept on disk by type. AWS's takes seconds to fetch, and hundreds of megabytes to hold.
import { execFile, execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import type { Fields, Section, Signature, WireType } from '../../../model/hosted.js';
import { ProblemError } from '../../errors.js';
import { cacheFolder } from './installed.js';

/** Changes with the form of the files. */
const FORMAT = 1;

export interface TypeSchema {
  version: number;
  fields: Fields;
  /** What tells one resource of the type from all others, where the provider says. */
  identity?: Record<string, { type: WireType; isRequired: boolean }>;
}

export interface Index extends Record<Section, string[]> {
  /** Of the provider's own configuration. */
  settings: Fields;
  functions: Record<string, Signature>;
}

export interface Schemas {
  readonly index: Index;
  of(section: Section, type: string): TypeSchema | undefined;
}

export class SchemaCache {
  private readonly folder: string;

  constructor(private readonly program: string) {
    const { size, mtimeMs } = statSync(program);
    const key = createHash('sha256').update([FORMAT, realpathSync(program), size, mtimeMs].join());
    this.folder = join(cacheFolder(), 'schemas', key.digest('hex').slice(0, 32));
  }

  get isFilled(): boolean {
    return existsSync(this.folder);
  }

  /** A process of its own does that, so that the memory is given back. */
  async fill(): Promise<void> {
    await promisify(execFile)(process.execPath, this.command).catch((error: unknown) => this.refuse(error));
  }

  fillNow(): void {
    try {
      execFileSync(process.execPath, this.command, { stdio: 'pipe' });
    } catch (error) {
      this.refuse(error);
    }
  }

  open(): Schemas {
    const read = <T>(name: string): T => JSON.parse(readFileSync(join(this.folder, `${name}.json`), 'utf8'));
    const index = read<Index>('index');
    return { index, of: (section, type) => (index[section].includes(type) ? read(`${section}.${type}`) : undefined) };
  }

  private get command(): string[] {
    // This file also runs as part of the CLI's bundle, which lies elsewhere.
    const built = dirname(createRequire(import.meta.url).resolve('holdfast/kinds'));
    return [join(built, 'hosted/plugin/write-schemas.js'), this.program, this.folder];
  }

  private refuse(error: unknown): never {
    const reason = error instanceof Error && 'stderr' in error ? String(error.stderr).trim() : String(error);
    throw new ProblemError('identity', 'NoSchema', `the schema of ${this.program} could not be read: ${reason}`);
  }
}
