import { Ec2Error, invalidValue } from '../../protocol/errors.js';
import type { Params } from '../../protocol/params.js';
import type { Region } from '../core/region.js';
import { instanceTypeNamed } from './instance-types.js';
import type { Image, InstanceSettings, MetadataOptions } from './model.js';

const MAX_USER_DATA_BYTES = 16 * 1024;
const SWITCH = ['enabled', 'disabled'];

export const SHUTDOWN_BEHAVIORS = ['stop', 'terminate'];

const DEFAULT_METADATA_OPTIONS: MetadataOptions = {
  httpTokens: 'optional',
  httpEndpoint: 'enabled',
  httpPutResponseHopLimit: 1,
  httpProtocolIpv6: 'disabled',
  instanceMetadataTags: 'disabled',
};

export function readSettings(params: Params): InstanceSettings {
  return {
    instanceType: params.required('InstanceType'),
    userData: readUserData(params, 'UserData'),
    monitoring: params.boolean('Monitoring.Enabled') ?? false,
    ebsOptimized: params.boolean('EbsOptimized') ?? false,
    disableApiTermination: params.boolean('DisableApiTermination') ?? false,
    disableApiStop: params.boolean('DisableApiStop') ?? false,
    shutdownBehavior: params.oneOf('InstanceInitiatedShutdownBehavior', SHUTDOWN_BEHAVIORS) ?? 'stop',
    metadataOptions: readMetadataOptions(params.at('MetadataOptions'), DEFAULT_METADATA_OPTIONS),
  };
}

/** Refuses what cannot boot. EC2 checks this at each launch and start, and not when a setting is changed. */
export function checkBootable(image: Image, settings: Readonly<InstanceSettings>): void {
  const type = instanceTypeNamed(settings.instanceType);
  if (type.architecture !== image.architecture) {
    throw invalidValue(
      `The architecture '${type.architecture}' of the specified instance type does not match ` +
        `the architecture '${image.architecture}' of the specified AMI.`,
    );
  }
  if (settings.ebsOptimized && !type.canBeEbsOptimized) {
    throw new Ec2Error('Unsupported', `EBS-optimized instances are not supported for ${type.name}.`);
  }
}

export function readMetadataOptions(params: Params, base: MetadataOptions): MetadataOptions {
  return {
    httpTokens: params.oneOf('HttpTokens', ['optional', 'required']) ?? base.httpTokens,
    httpEndpoint: params.oneOf('HttpEndpoint', SWITCH) ?? base.httpEndpoint,
    httpPutResponseHopLimit: params.integer('HttpPutResponseHopLimit', 1, 64) ?? base.httpPutResponseHopLimit,
    httpProtocolIpv6: params.oneOf('HttpProtocolIpv6', SWITCH) ?? base.httpProtocolIpv6,
    instanceMetadataTags: params.oneOf('InstanceMetadataTags', SWITCH) ?? base.instanceMetadataTags,
  };
}

export function readUserData(params: Params, name: string): string | undefined {
  const encoded = params.text(name);
  if (!encoded) return undefined;
  if (!/^[A-Za-z0-9+/]*={0,2}$/.test(encoded) || encoded.length % 4 !== 0) {
    throw new Ec2Error('InvalidUserData.Malformed', 'Invalid BASE64 encoding of user data.');
  }
  if (Buffer.byteLength(encoded, 'base64') > MAX_USER_DATA_BYTES) {
    throw new Ec2Error('InvalidUserData.Malformed', `User data is limited to ${MAX_USER_DATA_BYTES} bytes`);
  }
  return encoded;
}

/** There is no IAM here, so every profile exists and has a role until the simulator is told otherwise. */
export function readProfileArn(region: Region, params: Params): string | undefined {
  const name = params.text('IamInstanceProfile.Name');
  const arn = name ? `arn:aws:iam::${region.account}:instance-profile/${name}` : params.text('IamInstanceProfile.Arn');
  if (!arn) return undefined;
  const state = region.world.instanceProfiles.get(arn.slice(arn.lastIndexOf('/') + 1));
  if (state === 'no-role') throw invalidValue(`IAM Instance Profile "${arn}" has no associated IAM Roles`);
  if (state === 'unknown') {
    const [value, parameter, noun] = name ? [name, 'name', 'name'] : [arn, 'arn', 'ARN'];
    throw invalidValue(
      `Value (${value}) for parameter iamInstanceProfile.${parameter} is invalid. Invalid IAM Instance Profile ${noun}`,
    );
  }
  return arn;
}
