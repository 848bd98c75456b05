// The EC2 actions that a worker calls. A test holds them against the drivers' code, and the conformance suite against
// the calls that each kind makes.

/** Every stack needs them all: its first plan looks for whatever an older stack of its name left, of any kind. */
export const READS: readonly string[] = [
  'DescribeAddresses',
  'DescribeAvailabilityZones',
  'DescribeIamInstanceProfileAssociations',
  'DescribeImages',
  'DescribeInstanceAttribute',
  'DescribeInstanceTypeOfferings',
  'DescribeInstanceTypes',
  'DescribeInstances',
  'DescribeInternetGateways',
  'DescribeKeyPairs',
  'DescribeNatGateways',
  'DescribeNetworkAcls',
  'DescribeNetworkInterfaces',
  'DescribePlacementGroups',
  'DescribeRouteTables',
  'DescribeSecurityGroupRules',
  'DescribeSecurityGroups',
  'DescribeSnapshots',
  'DescribeSpotInstanceRequests',
  'DescribeSubnets',
  'DescribeTags',
  'DescribeVolumes',
  'DescribeVolumesModifications',
  'DescribeVpcAttribute',
  'DescribeVpcs',
  'GetSubnetCidrReservations',
];

/** IAM asks for CreateTags also where the create call itself carries the tags. */
const TAGS = ['CreateTags', 'DeleteTags'];
const ROUTES = ['CreateRoute', 'ReplaceRoute', 'DeleteRoute'];
const ACL_ENTRIES = ['CreateNetworkAclEntry', 'ReplaceNetworkAclEntry', 'DeleteNetworkAclEntry'];
const ADDRESS_ASSOCIATIONS = ['AssociateAddress', 'DisassociateAddress'];
/** A termination first keeps the disks and interfaces that the launch did not make. */
const TERMINATION = ['ModifyInstanceAttribute', 'ModifyNetworkInterfaceAttribute', 'TerminateInstances'];
const INGRESS = ['AuthorizeSecurityGroupIngress', 'RevokeSecurityGroupIngress'];
const EGRESS = ['AuthorizeSecurityGroupEgress', 'RevokeSecurityGroupEgress'];
const GROUP_RULES = [
  ...INGRESS,
  ...EGRESS,
  'UpdateSecurityGroupRuleDescriptionsIngress',
  'UpdateSecurityGroupRuleDescriptionsEgress',
];

/** All that it can take to make, change, undo and delete each kind. */
export const WRITES: Readonly<Record<string, readonly string[]>> = {
  aws_vpc: ['CreateVpc', 'ModifyVpcAttribute', 'DeleteVpc', ...TAGS],
  aws_subnet: ['CreateSubnet', 'ModifySubnetAttribute', 'DeleteSubnet', ...TAGS],
  aws_ec2_subnet_cidr_reservation: ['CreateSubnetCidrReservation', 'DeleteSubnetCidrReservation', 'CreateTags'],
  aws_internet_gateway: [
    'CreateInternetGateway',
    'AttachInternetGateway',
    'DetachInternetGateway',
    'DeleteInternetGateway',
    ...TAGS,
  ],
  aws_nat_gateway: ['CreateNatGateway', 'DeleteNatGateway', ...TAGS],
  aws_route_table: ['CreateRouteTable', 'DeleteRouteTable', ...ROUTES, ...TAGS],
  aws_route: ROUTES,
  aws_route_table_association: ['AssociateRouteTable', 'ReplaceRouteTableAssociation', 'DisassociateRouteTable'],
  aws_eip: ['AllocateAddress', 'ReleaseAddress', ...ADDRESS_ASSOCIATIONS, ...TAGS],
  aws_eip_association: ADDRESS_ASSOCIATIONS,

  aws_security_group: ['CreateSecurityGroup', 'DeleteSecurityGroup', ...GROUP_RULES, ...TAGS],
  aws_security_group_rule: [...GROUP_RULES, 'CreateTags'],
  aws_vpc_security_group_ingress_rule: [...INGRESS, 'ModifySecurityGroupRules', ...TAGS],
  aws_vpc_security_group_egress_rule: [...EGRESS, 'ModifySecurityGroupRules', ...TAGS],
  aws_network_acl: ['CreateNetworkAcl', 'ReplaceNetworkAclAssociation', 'DeleteNetworkAcl', ...ACL_ENTRIES, ...TAGS],
  aws_network_acl_rule: ACL_ENTRIES,

  aws_instance: [
    'RunInstances',
    'StopInstances',
    'StartInstances',
    ...TERMINATION,
    'CancelSpotInstanceRequests',
    'ModifyInstanceAttribute',
    'ModifyInstanceMetadataOptions',
    'MonitorInstances',
    'UnmonitorInstances',
    'AssociateIamInstanceProfile',
    'ReplaceIamInstanceProfileAssociation',
    'DisassociateIamInstanceProfile',
    'ModifyVolume',
    ...TAGS,
  ],
  aws_spot_instance_request: ['RequestSpotInstances', 'CancelSpotInstanceRequests', ...TERMINATION, ...TAGS],
  aws_key_pair: ['ImportKeyPair', 'DeleteKeyPair', ...TAGS],
  aws_placement_group: ['CreatePlacementGroup', 'DeletePlacementGroup', ...TAGS],
  aws_ec2_tag: TAGS,
  aws_ebs_volume: ['CreateVolume', 'ModifyVolume', 'DeleteVolume', ...TAGS],
  aws_volume_attachment: ['AttachVolume', 'DetachVolume'],
};
