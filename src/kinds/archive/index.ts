import type { LookupKind } from '../kind.js';
import { type ArchiveQuery, archiveSchema, readArchive } from './schema.js';

export const archiveLookup: LookupKind<ArchiveQuery> = {
  ...archiveSchema,
  matches: async (_calls, query, disk) => [readArchive(query, disk)],
};
