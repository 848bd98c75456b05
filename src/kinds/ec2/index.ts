import type { Kind, LookupKind } from '../kind.js';
import type { AwsOptions } from './client/connections.js';
import { EC2_KINDS } from './kinds.js';
import { EC2_LOOKUPS } from './lookups/index.js';
import { ec2Provider } from './provider.js';

/** EC2's kinds and lookups, as one worker reaches them. */
export function ec2Kinds(options: AwsOptions): { kinds: Kind[]; lookups: LookupKind[] } {
  const provider = ec2Provider(options);
  return {
    kinds: EC2_KINDS.map((kind) => ({ ...kind, provider, takesTags: kind.resourceType !== undefined })),
    lookups: EC2_LOOKUPS.map((lookup) => ({ ...lookup, provider })),
  };
}
