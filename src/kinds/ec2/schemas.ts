// The part of each kind that makes no call. Checking a stack needs only this, and so does not load AWS's SDK.

import { typeOfAddress } from '../../model/keys.js';
import { Catalog, type Host } from '../catalog.js';
import { BUILT_IN_LOOKUPS } from '../lookups.js';
import { provisionerSchema } from '../provisioner/schema.js';
import type { KindSchema } from '../schema.js';
import { cidrReservationSchema } from './cidr-reservation/schema.js';
import { ebsVolumeSchema } from './ebs-volume/schema.js';
import { ec2TagSchema } from './ec2-tag/schema.js';
import { eipSchema } from './eip/schema.js';
import { eipAssociationSchema } from './eip-association/schema.js';
import { instanceSchema } from './instance/schema.js';
import { internetGatewaySchema } from './internet-gateway/schema.js';
import { keyPairSchema } from './key-pair/schema.js';
import type { Ec2Schema } from './kind.js';
import { natGatewaySchema } from './nat-gateway/schema.js';
import { networkAclSchema } from './network-acl/schema.js';
import { networkAclRuleSchema } from './network-acl-rule/schema.js';
import { placementGroupSchema } from './placement-group/schema.js';
import { routeSchema } from './route/schema.js';
import { routeTableSchema } from './route-table/schema.js';
import { routeTableAssociationSchema } from './route-table-association/schema.js';
import { securityGroupSchema } from './security-group/schema.js';
import { securityGroupRuleSchema } from './security-group-rule/schema.js';
import { spotInstanceRequestSchema } from './spot-instance-request/schema.js';
import { subnetSchema } from './subnet/schema.js';
import { volumeAttachmentSchema } from './volume-attachment/schema.js';
import { vpcSchema } from './vpc/schema.js';
import { vpcEgressRuleSchema, vpcIngressRuleSchema } from './vpc-security-group-rule/schema.js';

export const EC2_SCHEMAS: readonly Ec2Schema[] = [
  vpcSchema,
  subnetSchema,
  cidrReservationSchema,
  internetGatewaySchema,
  routeTableSchema,
  routeSchema,
  routeTableAssociationSchema,
  eipSchema,
  eipAssociationSchema,
  natGatewaySchema,
  securityGroupSchema,
  securityGroupRuleSchema,
  vpcIngressRuleSchema,
  vpcEgressRuleSchema,
  networkAclSchema,
  networkAclRuleSchema,
  instanceSchema,
  keyPairSchema,
  placementGroupSchema,
  spotInstanceRequestSchema,
  ec2TagSchema,
  ebsVolumeSchema,
  volumeAttachmentSchema,
];

/** The built-in kinds, a team's own, and the types that a host serves. */
export function catalogWith(own: readonly KindSchema[] = [], host?: Host): Catalog {
  return new Catalog([...EC2_SCHEMAS, provisionerSchema, ...own], BUILT_IN_LOOKUPS, host);
}

export function ec2SchemaOf(address: string): Ec2Schema | undefined {
  return EC2_SCHEMAS.find(({ type }) => type === typeOfAddress(address));
}
