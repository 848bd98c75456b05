import {
  DescribeVpcAttributeCommand,
  type DescribeVpcAttributeResult,
  type VpcAttributeName,
} from '@aws-sdk/client-ec2';
import type { JsonObject } from '../../../model/json.js';
import type { Ec2 } from '../client/ec2.js';
import { exactly } from '../client/filters.js';
import { describeRouteTables } from '../shared/routing.js';

/** What a listing of VPCs leaves out. It takes four calls. */
export async function vpcSettings(ec2: Ec2, VpcId: string): Promise<JsonObject> {
  const read = (Attribute: VpcAttributeName): Promise<DescribeVpcAttributeResult> =>
    ec2.send(new DescribeVpcAttributeCommand({ VpcId, Attribute }));
  const [support, hostnames, metrics, [main]] = await Promise.all([
    read('enableDnsSupport'),
    read('enableDnsHostnames'),
    read('enableNetworkAddressUsageMetrics'),
    describeRouteTables(ec2, exactly({ 'vpc-id': VpcId, 'association.main': true })),
  ]);
  return {
    enable_dns_support: support.EnableDnsSupport?.Value,
    enable_dns_hostnames: hostnames.EnableDnsHostnames?.Value,
    enable_network_address_usage_metrics: metrics.EnableNetworkAddressUsageMetrics?.Value ?? false,
    main_route_table_id: main?.RouteTableId ?? '',
  };
}
