import { archiveSchema } from './archive/schema.js';
import { LOOKUP_SCHEMAS } from './ec2/lookups/schema.js';
import { remoteStateSchema } from './remote-state/schema.js';
import type { BlockSchema } from './schema.js';

export const BUILT_IN_LOOKUPS: readonly BlockSchema[] = [...LOOKUP_SCHEMAS, remoteStateSchema, archiveSchema];
