// Common hosted types: a block of each, the call that makes it, and how to count what moto has of it.

const POLICY = `jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "s3:GetObject", Resource = "*" }] })`;
const TRUST = `jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }] })`;

/** What the others attach to. It is applied first, with no fault. */
export const BASE = `
resource "aws_vpc" "base" { cidr_block = "10.0.0.0/16" }
resource "aws_subnet" "base" {
  count             = 2
  vpc_id            = aws_vpc.base.id
  cidr_block        = "10.0.\${count.index}.0/24"
  availability_zone = ["us-east-1a", "us-east-1b"][count.index]
}
resource "aws_iam_role" "base" {
  name               = "base"
  assume_role_policy = ${TRUST}
}
resource "aws_iam_policy" "base" {
  name   = "base"
  policy = ${POLICY}
}
resource "aws_iam_user" "base" { name = "base" }
resource "aws_s3_bucket" "base" { bucket = "base" }
`;

const all = () => true;
const named = (key, start) => (thing) => thing[key].startsWith(start);

/** `[foundBy, arguments, the call that creates, the call that lists, the key of that list, which of it counts]` */
export const TYPES = {
  aws_iam_role: [
    'identity',
    { name_prefix: '"made-"', assume_role_policy: TRUST },
    'CreateRole',
    ['iam', 'list_roles'],
    'Roles',
    named('RoleName', 'made-'),
  ],
  aws_iam_policy: [
    'identity',
    { policy: POLICY },
    'CreatePolicy',
    ['iam', 'list_policies', { Scope: 'Local' }],
    'Policies',
    named('PolicyName', 'terraform-'),
  ],
  aws_iam_user: [
    'identity',
    { name: '"made"' },
    'CreateUser',
    ['iam', 'list_users'],
    'Users',
    named('UserName', 'made'),
  ],
  aws_iam_group: ['identity', { name: '"made"' }, 'CreateGroup', ['iam', 'list_groups'], 'Groups', all],
  aws_iam_instance_profile: [
    'identity',
    { role: 'aws_iam_role.base.name' },
    'CreateInstanceProfile',
    ['iam', 'list_instance_profiles'],
    'InstanceProfiles',
    all,
  ],
  aws_iam_role_policy: [
    'identity',
    { role: 'aws_iam_role.base.name', policy: POLICY },
    'PutRolePolicy',
    ['iam', 'list_role_policies', { RoleName: 'base' }],
    'PolicyNames',
    all,
  ],
  aws_iam_role_policy_attachment: [
    'identity',
    { role: 'aws_iam_role.base.name', policy_arn: 'aws_iam_policy.base.arn' },
    'AttachRolePolicy',
    ['iam', 'list_attached_role_policies', { RoleName: 'base' }],
    'AttachedPolicies',
    all,
  ],
  aws_s3_bucket: [
    'identity',
    { bucket_prefix: '"made-"' },
    'PUT /made-\\w+',
    ['s3', 'list_buckets'],
    'Buckets',
    named('Name', 'made-'),
  ],
  aws_s3_object: [
    'identity',
    { bucket: 'aws_s3_bucket.base.id', key: '"made"', content: '"text"' },
    'PUT /base/made.*',
    ['s3', 'list_objects_v2', { Bucket: 'base' }],
    'Contents',
    all,
  ],
  aws_sns_topic: ['identity', {}, 'CreateTopic', ['sns', 'list_topics'], 'Topics', all],
  aws_ssm_parameter: [
    'identity',
    { name: '"/made"', type: '"String"', value: '"text"' },
    'PutParameter',
    ['ssm', 'describe_parameters'],
    'Parameters',
    all,
  ],
  aws_cloudwatch_log_group: [
    'identity',
    { name_prefix: '"made-"' },
    'CreateLogGroup',
    ['logs', 'describe_log_groups'],
    'logGroups',
    all,
  ],
  aws_cloudwatch_event_rule: [
    'identity',
    { schedule_expression: '"rate(5 minutes)"' },
    'PutRule',
    ['events', 'list_rules'],
    'Rules',
    all,
  ],
  aws_dynamodb_table: [
    'identity',
    { name: '"made"', billing_mode: '"PAY_PER_REQUEST"', hash_key: '"id"', attribute: { name: '"id"', type: '"S"' } },
    'CreateTable',
    ['dynamodb', 'list_tables'],
    'TableNames',
    all,
  ],
  aws_ecr_repository: [
    'identity',
    { name: '"made"' },
    'CreateRepository',
    ['ecr', 'describe_repositories'],
    'repositories',
    all,
  ],
  aws_secretsmanager_secret: [
    'identity',
    { name_prefix: '"made-"', recovery_window_in_days: 0 },
    'CreateSecret',
    ['secretsmanager', 'list_secrets'],
    'SecretList',
    all,
  ],
  aws_lb_target_group: [
    'identity',
    { port: 80, protocol: '"HTTP"', vpc_id: 'aws_vpc.base.id' },
    'CreateTargetGroup',
    ['elbv2', 'describe_target_groups'],
    'TargetGroups',
    all,
  ],
  aws_db_subnet_group: [
    'identity',
    { subnet_ids: 'aws_subnet.base[*].id' },
    'CreateDBSubnetGroup',
    ['rds', 'describe_db_subnet_groups'],
    'DBSubnetGroups',
    all,
  ],
  aws_launch_template: [
    'search',
    { name_prefix: '"made-"', instance_type: '"t3.micro"' },
    'CreateLaunchTemplate',
    ['ec2', 'describe_launch_templates'],
    'LaunchTemplates',
    all,
  ],
  aws_network_interface: [
    'search',
    { subnet_id: 'aws_subnet.base[0].id', description: '"made"' },
    'CreateNetworkInterface',
    ['ec2', 'describe_network_interfaces'],
    'NetworkInterfaces',
    named('Description', 'made'),
  ],
  aws_ec2_managed_prefix_list: [
    'search',
    { name: '"made"', address_family: '"IPv4"', max_entries: 1 },
    'CreateManagedPrefixList',
    ['ec2', 'describe_managed_prefix_lists'],
    'PrefixLists',
    ({ PrefixListName, State }) => PrefixListName === 'made' && !State.startsWith('delete'),
  ],
  aws_customer_gateway: [
    'search',
    { bgp_asn: 65000, ip_address: '"192.0.2.1"', type: '"ipsec.1"' },
    'CreateCustomerGateway',
    ['ec2', 'describe_customer_gateways'],
    'CustomerGateways',
    ({ State }) => State !== 'deleted',
  ],
  aws_efs_file_system: [
    'search',
    {},
    'POST /2015-02-01/file-systems',
    ['efs', 'describe_file_systems'],
    'FileSystems',
    all,
  ],
  aws_iam_access_key: [
    'not at all',
    { user: 'aws_iam_user.base.name' },
    'CreateAccessKey',
    ['iam', 'list_access_keys', { UserName: 'base' }],
    'AccessKeyMetadata',
    all,
  ],
  aws_api_gateway_rest_api: [
    'not at all',
    { name: '"made"' },
    'POST /restapis',
    ['apigateway', 'get_rest_apis'],
    'items',
    all,
  ],
  random_id: ['nothing', { byte_length: 4 }],
  tls_private_key: ['nothing', { algorithm: '"ED25519"' }],
  time_sleep: ['nothing', { create_duration: '"3s"' }],
};

function body(args) {
  const line = ([name, value]) => (typeof value === 'object' ? `${name} {\n${body(value)}\n}` : `${name} = ${value}`);
  return Object.entries(args).map(line).join('\n');
}

export function typesFound(...ways) {
  return Object.keys(TYPES).filter((type) => ways.includes(TYPES[type][0]));
}

export function blocksOf(types) {
  return types.map((type) => `resource "${type}" "made" {\n${body(TYPES[type][1])}\n}\n`).join('');
}

/** Of each that makes a call. */
export function createCallsOf(types) {
  return types.flatMap((type) => (TYPES[type][2] ? [new RegExp(`^${TYPES[type][2]}$`)] : []));
}

/** How many moto has of each of these types that make anything. */
export async function countIn(world, types) {
  const listed = types.filter((type) => TYPES[type][3]);
  const answers = await world.ask(...listed.map((type) => TYPES[type][3]));
  return Object.fromEntries(
    listed.map((type, at) => {
      const [key, counts] = TYPES[type].slice(4);
      return [type, answers[at].Error ?? (answers[at][key] ?? []).filter(counts).length];
    }),
  );
}
