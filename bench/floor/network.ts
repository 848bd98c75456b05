// examples/network-rules.yaml and one instance, in the fewest calls and with no durability.
import { ec2, launch } from './launch.js';

const VpcId = (await ec2.createVpc({ CidrBlock: '10.0.0.0/16' })).Vpc?.VpcId;
const [{ Subnet }, { GroupId = '' }] = await Promise.all([
  ec2.createSubnet({
    VpcId,
    CidrBlock: '10.0.1.0/24',
    TagSpecifications: [{ ResourceType: 'subnet', Tags: [{ Key: 'Name', Value: 'main' }] }],
  }),
  ec2.createSecurityGroup({ VpcId, GroupName: 'web', Description: 'web' }),
]);
const SubnetId = Subnet?.SubnetId;
const { running } = await launch(1, 'web', { ImageId: 'ami-0123456789abcdef0', SubnetId, SecurityGroupIds: [GroupId] });

// The rest fits inside the boot.
await ec2.createSubnetCidrReservation({ SubnetId, Cidr: '10.0.1.16/28', ReservationType: 'prefix' });
await ec2.revokeSecurityGroupEgress({
  GroupId,
  IpPermissions: [{ IpProtocol: '-1', IpRanges: [{ CidrIp: '0.0.0.0/0' }] }],
});
await ec2.authorizeSecurityGroupIngress({
  GroupId,
  IpPermissions: [{ IpProtocol: 'tcp', FromPort: 443, ToPort: 443, IpRanges: [{ CidrIp: '10.0.0.0/8' }] }],
});
const { NetworkAcls } = await ec2.describeNetworkAcls({ Filters: [{ Name: 'vpc-id', Values: [VpcId ?? ''] }] });
const NetworkAclId = (await ec2.createNetworkAcl({ VpcId })).NetworkAcl?.NetworkAclId;
await ec2.replaceNetworkAclAssociation({
  NetworkAclId,
  AssociationId: NetworkAcls?.[0]?.Associations?.[0]?.NetworkAclAssociationId,
});
await ec2.createNetworkAclEntry({
  NetworkAclId,
  RuleNumber: 100,
  Egress: false,
  Protocol: '6',
  RuleAction: 'allow',
  CidrBlock: '10.0.0.0/8',
  PortRange: { From: 443, To: 443 },
});
await running;
