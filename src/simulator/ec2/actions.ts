import { accountActions } from './account.js';
import { describeInstancesActions } from './compute/describe-instances.js';
import { imageActions } from './compute/images.js';
import { instanceTypeActions } from './compute/instance-types.js';
import { powerActions } from './compute/power.js';
import { runInstancesActions } from './compute/run-instances.js';
import type { Handler } from './core/handler.js';
import { interfaceActions } from './network/interfaces.js';
import { securityGroupActions } from './network/security-groups.js';
import { subnetActions } from './network/subnets.js';
import { vpcActions } from './network/vpcs.js';
import { volumeActions } from './storage/volumes.js';
import { taggingActions } from './tagging.js';

/** Every action that the simulator answers. */
export const ACTIONS: ReadonlyMap<string, Handler> = new Map(
  Object.entries({
    ...accountActions,
    ...taggingActions,
    ...vpcActions,
    ...subnetActions,
    ...securityGroupActions,
    ...interfaceActions,
    ...imageActions,
    ...instanceTypeActions,
    ...runInstancesActions,
    ...describeInstancesActions,
    ...powerActions,
    ...volumeActions,
  }),
);
