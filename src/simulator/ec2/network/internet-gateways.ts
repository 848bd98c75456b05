import { Ec2Error, hasDependencies, invalidValue } from '../../protocol/errors.js';
import type { Params } from '../../protocol/params.js';
import type { XmlFields } from '../../protocol/xml.js';
import { describe, ownerAndTags } from '../core/describe.js';
import { DONE, type Handlers } from '../core/handler.js';
import type { Region } from '../core/region.js';
import type { InternetGateway, NetworkInterface, Vpc } from './model.js';

/** Whether the current call can see a gateway attached to the VPC. */
export function hasInternetGateway(region: Region, vpc: Vpc): boolean {
  return region.internetGateways.all().some((gateway) => attachedVpc(gateway, region) === vpc);
}

export function attachedVpc(gateway: InternetGateway, region: Region): Vpc | undefined {
  return region.visibility.seen(gateway.attachment)?.vpc;
}

export function gatewayNotAttached(vpc: Vpc): Ec2Error {
  return new Ec2Error('Gateway.NotAttached', `Network ${vpc.id} has no such Internet gateway attached`);
}

function gatewayFrom(region: Region, params: Params): InternetGateway {
  return region.internetGateways.get(params.required('InternetGatewayId'));
}

/** A booting instance's address is mapped before it can be read. */
function mapsPublicAddress({ association, autoPublicIp, attachment }: NetworkInterface): boolean {
  const instance = attachment?.instance;
  return Boolean(association || autoPublicIp || (instance?.state === 'pending' && instance.wantsPublicIp));
}

function render(gateway: InternetGateway, region: Region): XmlFields {
  const attachment = region.visibility.shown(gateway.attachment);
  return {
    internetGatewayId: gateway.id,
    attachmentSet: attachment ? [{ vpcId: attachment.vpc.id, state: 'available' }] : [],
    ...ownerAndTags(gateway, region),
  };
}

export const internetGatewayActions: Handlers = {
  CreateInternetGateway(region, params) {
    const gateways = region.internetGateways;
    gateways.checkQuota(region.world.quotas.internetGateways, 'InternetGatewayLimitExceeded');
    return { internetGateway: render(gateways.add(gateways.identityFrom(params)), region) };
  },

  DescribeInternetGateways: describe({
    table: (region) => region.internetGateways,
    idParam: 'InternetGatewayId',
    resultSet: 'internetGatewaySet',
    render,
    filters: {
      'internet-gateway-id': (gateway) => gateway.id,
      'attachment.vpc-id': (gateway, region) => attachedVpc(gateway, region)?.id,
      'attachment.state': (gateway, region) => attachedVpc(gateway, region) && 'available',
      'owner-id': (_, region) => region.account,
    },
  }),

  AttachInternetGateway(region, params) {
    const gateway = gatewayFrom(region, params);
    const vpc = region.vpcs.get(params.required('VpcId'));
    if (gateway.attachment) {
      const message = `resource ${gateway.id} is already attached to network ${gateway.attachment.vpc.id}`;
      throw new Ec2Error('Resource.AlreadyAssociated', message);
    }
    if (region.internetGateways.all().some(({ attachment }) => attachment?.vpc === vpc)) {
      throw invalidValue(`Network ${vpc.id} already has an internet gateway attached`);
    }
    gateway.attachment = region.visibility.created({ vpc });
    return DONE;
  },

  DetachInternetGateway(region, params) {
    const gateway = gatewayFrom(region, params);
    const vpc = region.vpcs.get(params.required('VpcId'));
    if (attachedVpc(gateway, region) !== vpc) throw gatewayNotAttached(vpc);
    if (region.interfaces.all().some((eni) => eni.subnet.vpc === vpc && mapsPublicAddress(eni))) {
      const message = `Network ${vpc.id} has some mapped public address(es). Unmap them before detaching the gateway.`;
      throw new Ec2Error('DependencyViolation', message);
    }
    gateway.attachment = undefined;
    return DONE;
  },

  DeleteInternetGateway(region, params) {
    const gateway = gatewayFrom(region, params);
    if (gateway.attachment) throw hasDependencies('internetGateway', gateway.id);
    region.internetGateways.delete(gateway);
    return DONE;
  },
};
