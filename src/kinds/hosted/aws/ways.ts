// How a create of each of AWS's types is found again. The provider's identities settle most, and tables the rest.
import type { Fields, FoundBy } from '../../../model/hosted.js';
import { definedEntries, type JsonObject, own } from '../../../model/json.js';
import type { TypeSchema } from '../plugin/schemas.js';

export const AWS = 'hashicorp/aws';

export type Place = { partition: string; account: string; region: string };

/** What to import, or the lookup that gives that. */
export type Key = string | JsonObject;
export type Locator = { key: Key } | { lookup: string; query: JsonObject; attribute: string };

/** The provider makes up `argument` unless it is set. Holdfast does so first, in the same form. */
export type Naming = {
  argument: string;
  prefixArgument: string;
  prefix(args: JsonObject): string;
  suffix(args: JsonObject): string;
};

export interface Way {
  foundBy: FoundBy;
  /** It is given Holdfast's tags. */
  isTagged: boolean;
  isEc2: boolean;
  /** What a create would write over is lost. */
  holdsData?: boolean;
  naming?: Naming;
  /** Undefined where an argument that it takes is not set. */
  locate?(values: JsonObject, place: Place): Locator | undefined;
}

/** Import IDs, for types whose provider has no identity that follows from their arguments. */
const IMPORT_IDS: Record<string, string> = {
  aws_appautoscaling_target: '{service_namespace}/{resource_id}/{scalable_dimension}',
  aws_backup_vault: '{name}',
  aws_cloudwatch_dashboard: '{dashboard_name}',
  aws_cloudwatch_log_stream: '{log_group_name}:{name}',
  aws_db_instance: '{identifier}',
  aws_db_option_group: '{name}',
  aws_db_parameter_group: '{name}',
  aws_ec2_tag: '{resource_id},{key}',
  aws_ecs_cluster: '{name}',
  aws_efs_backup_policy: '{file_system_id}',
  aws_efs_file_system_policy: '{file_system_id}',
  aws_elasticache_cluster: '{cluster_id}',
  aws_elasticache_parameter_group: '{name}',
  aws_elasticache_replication_group: '{replication_group_id}',
  aws_elasticache_subnet_group: '{name}',
  aws_iam_group: '{name}',
  aws_iam_group_policy: '{group}:{name}',
  aws_iam_policy: 'arn:{partition}:iam::{account}:policy{path|/}{name}',
  aws_iam_user_policy: '{user}:{name}',
  aws_internet_gateway_attachment: '{internet_gateway_id}:{vpc_id}',
  aws_key_pair: '{key_name}',
  aws_kinesis_stream: '{name}',
  aws_kms_key_policy: '{key_id}',
  aws_lambda_alias: '{function_name}/{name}',
  aws_lb_listener_certificate: '{listener_arn}_{certificate_arn}',
  aws_placement_group: '{name}',
  aws_rds_cluster: '{cluster_identifier}',
  aws_rds_cluster_instance: '{identifier}',
  aws_rds_cluster_parameter_group: '{name}',
  aws_route_table_association: '{subnet_id|}{gateway_id|}/{route_table_id}',
  aws_s3_bucket_accelerate_configuration: '{bucket}',
  aws_s3_bucket_replication_configuration: '{bucket}',
  aws_sns_topic: 'arn:{partition}:sns:{region}:{account}:{name}',
  aws_vpc_dhcp_options_association: '{vpc_id}',
};

/** For types whose ID the service picks, though their name is unique: the lookup's arguments, and its attribute to import. */
const LOOKUPS: Record<string, [query: string[], attribute: string]> = {
  aws_lb: [['name'], 'arn'],
  aws_lb_listener: [['load_balancer_arn', 'port'], 'arn'],
  aws_lb_target_group: [['name'], 'arn'],
  aws_secretsmanager_secret: [['name'], 'arn'],
  aws_sqs_queue: [['name'], 'url'],
};

/** Where that is not `terraform-`. */
const PREFIXES: Record<string, string> = {
  aws_elb: 'tf-lb-',
  aws_kms_alias: 'alias/',
  aws_lb: 'tf-lb-',
  aws_lb_target_group: 'tf-',
  aws_rds_cluster: 'tf-',
  aws_rds_cluster_instance: 'tf-',
};

const NAMES = ['name', 'bucket', 'identifier', 'cluster_identifier', 'key_name', 'node_group_name', 'statement_id'];

/** Their creates make nothing: they take over what is there anyway, or wait for something. */
const MAKES_NOTHING = /^aws_(default_\w+|acm_certificate_validation)$/;

const EC2 =
  /^aws_(instance|subnet|vpc|eip|route_table|security_group|network_(acl|interface)|(egress_only_)?internet_gateway|(nat|customer|vpn)_gateway|vpn_connection|launch_template|flow_log|ebs_(volume|snapshot)\w*|spot_\w+_request|(ec2|vpc)_(?!\w*accepter)\w+)$/;

/** Besides those whose identity is their ARN. Each is tagged by its first call, and imported by the end of its ARN. */
const SEARCHABLE =
  /^aws_(kms_key|efs_(file_system|access_point)|ecs_(service|task_definition)|cloudfront_distribution)$/;

/** An object can have only ten tags, so it gets none. Nor can one that is written over be put back. */
const OBJECTS = /^aws_s3_(bucket_)?object(_copy)?$/;

export function wayOf(written: string, { fields, identity }: TypeSchema): Way {
  const type = written.replace(/^aws_alb(?=_|$)/, 'aws_lb');
  if (MAKES_NOTHING.test(type)) return { foundBy: 'nothing', isTagged: false, isEc2: false };
  const isTagged = 'tags_all' in fields && 'tags' in fields && !OBJECTS.test(type);
  const common = { isTagged, holdsData: OBJECTS.test(type), isEc2: isTagged && EC2.test(type) };
  const naming = namingOf(type, fields);
  const keys = Object.keys(identity ?? {}).filter((name) => identity?.[name]?.isRequired);
  const isFromArguments = identity && keys.every((name) => fields[name]?.required || name === naming?.argument);
  const locate = fromTables(type) ?? (isFromArguments ? byIdentity(keys, identity) : undefined);
  if (locate) return { ...common, foundBy: 'identity', naming, locate };
  // The tagging API does not cover IAM.
  const isListed = common.isEc2 || SEARCHABLE.test(type) || (keys.join() === 'arn' && !type.startsWith('aws_iam_'));
  return { ...common, foundBy: isTagged && isListed ? 'search' : 'not at all' };
}

function namingOf(type: string, fields: Fields): Naming | undefined {
  const argument = NAMES.find((name) => fields[name]?.optional && fields[`${name}_prefix`]?.optional);
  if (!argument) return undefined;
  const prefixArgument = `${argument}_prefix`;
  return {
    argument,
    prefixArgument,
    prefix: (args) => String(args[prefixArgument] || (own(PREFIXES, type) ?? 'terraform-')),
    suffix: (args) => (args.fifo_queue || args.fifo_topic ? '.fifo' : ''),
  };
}

function isSet(value: JsonObject[string]): boolean {
  return value !== undefined && value !== null && value !== '';
}

function fromTables(type: string): Way['locate'] {
  const [template, [names, attribute] = []] = [own(IMPORT_IDS, type), own(LOOKUPS, type)];
  if (names && attribute) {
    return (values, { region }) => {
      const query = Object.fromEntries(names.map((name) => [name, values[name]]));
      return Object.values(query).every(isSet) ? { lookup: type, query: { ...query, region }, attribute } : undefined;
    };
  }
  if (template === undefined) return undefined;
  return (values, place) => {
    const known: JsonObject = { ...values, ...place };
    let isWhole = true;
    const key = template.replace(/\{(\w+)(?:\|(.*?))?\}/g, (_all, name: string, fallback?: string) => {
      isWhole &&= isSet(known[name]) || fallback !== undefined;
      return String(isSet(known[name]) ? known[name] : fallback);
    });
    return isWhole ? { key } : undefined;
  };
}

function byIdentity(required: string[], identity: NonNullable<TypeSchema['identity']>): Way['locate'] {
  return (values, { region }) => {
    const known: JsonObject = { ...values, region, account_id: undefined };
    const key = definedEntries(known).filter(([name, value]) => Object.hasOwn(identity, name) && isSet(value));
    return required.every((name) => isSet(values[name])) ? { key: Object.fromEntries(key) } : undefined;
  };
}

/** The updates that AWS takes in one direction only, where the provider's plan does not show that. */
export const ONE_WAY = [
  'allocated_storage',
  'engine_version',
  'kafka_version',
  'object_lock_configuration',
  'secret_string',
  'size',
];
