import { cidrReservationKind } from './cidr-reservation/index.js';
import { ebsVolumeKind } from './ebs-volume/index.js';
import { ec2TagKind } from './ec2-tag/index.js';
import { eipKind } from './eip/index.js';
import { eipAssociationKind } from './eip-association/index.js';
import { instanceKind } from './instance/index.js';
import { internetGatewayKind } from './internet-gateway/index.js';
import { keyPairKind } from './key-pair/index.js';
import type { Ec2Kind } from './kind.js';
import { natGatewayKind } from './nat-gateway/index.js';
import { networkAclKind } from './network-acl/index.js';
import { networkAclRuleKind } from './network-acl-rule/index.js';
import { placementGroupKind } from './placement-group/index.js';
import { routeKind } from './route/index.js';
import { routeTableKind } from './route-table/index.js';
import { routeTableAssociationKind } from './route-table-association/index.js';
import { securityGroupKind } from './security-group/index.js';
import { securityGroupRuleKind } from './security-group-rule/index.js';
import { spotInstanceRequestKind } from './spot-instance-request/index.js';
import { subnetKind } from './subnet/index.js';
import { volumeAttachmentKind } from './volume-attachment/index.js';
import { vpcKind } from './vpc/index.js';
import { vpcEgressRuleKind, vpcIngressRuleKind } from './vpc-security-group-rule/index.js';

export const EC2_KINDS: readonly Ec2Kind[] = [
  vpcKind,
  subnetKind,
  cidrReservationKind,
  internetGatewayKind,
  routeTableKind,
  routeKind,
  routeTableAssociationKind,
  eipKind,
  eipAssociationKind,
  natGatewayKind,
  securityGroupKind,
  securityGroupRuleKind,
  vpcIngressRuleKind,
  vpcEgressRuleKind,
  networkAclKind,
  networkAclRuleKind,
  instanceKind,
  keyPairKind,
  placementGroupKind,
  spotInstanceRequestKind,
  ec2TagKind,
  ebsVolumeKind,
  volumeAttachmentKind,
];
