import { Ec2Error } from '../../protocol/errors.js';
import type { XmlFields } from '../../protocol/xml.js';
import { select } from '../core/describe.js';
import { lookupIn } from '../core/filters.js';
import type { Handlers } from '../core/handler.js';
import type { Architecture } from './model.js';

export interface InstanceType {
  readonly serial: number;
  readonly name: string;
  readonly architecture: Architecture;
  readonly vcpus: number;
  readonly burstable: boolean;
  readonly canBeEbsOptimized: boolean;
}

const BURSTABLE = 'nano micro small medium large xlarge 2xlarge';
const INTEL = 'large xlarge 2xlarge 4xlarge 8xlarge 12xlarge 16xlarge 24xlarge';
const GRAVITON = 'medium large xlarge 2xlarge 4xlarge 8xlarge 12xlarge 16xlarge';
const GPU = 'xlarge 2xlarge 4xlarge 8xlarge 12xlarge 16xlarge';

const CATALOGUE: [Architecture, families: string, sizes: string][] = [
  ['x86_64', 't2 t3 t3a', BURSTABLE],
  ['x86_64', 'm5 m5a m6a m6i m7a m7i c5a c6a c6i c7a c7i r5 r5a r6a r6i r7i', INTEL],
  ['x86_64', 'c5', 'large xlarge 2xlarge 4xlarge 9xlarge 12xlarge 18xlarge 24xlarge'],
  ['x86_64', 'g4dn', GPU],
  ['x86_64', 'g5 g6 g6e', `${GPU} 24xlarge 48xlarge`],
  ['x86_64', 'p3', '2xlarge 8xlarge 16xlarge'],
  ['x86_64', 'p4d p4de', '24xlarge'],
  ['x86_64', 'p5 p5e p5en', '48xlarge'],
  ['arm64', 't4g', BURSTABLE],
  ['arm64', 'm6g m7g m8g c6g c7g c8g r6g r7g r8g', GRAVITON],
];

const TYPES = new Map<string, InstanceType>();
for (const [architecture, families, sizes] of CATALOGUE) {
  for (const family of families.split(' ')) {
    for (const size of sizes.split(' ')) {
      const name = `${family}.${size}`;
      const vcpus = size.endsWith('xlarge') ? 4 * (Number.parseInt(size, 10) || 1) : 2;
      const burstable = family.startsWith('t');
      TYPES.set(name, { serial: TYPES.size, name, architecture, vcpus, burstable, canBeEbsOptimized: family !== 't2' });
    }
  }
}

/** EC2's code for an unknown type depends on the action. */
export function instanceTypeNamed(name: string, unknownCode = 'InvalidParameterValue'): InstanceType {
  const type = TYPES.get(name);
  if (!type) throw new Ec2Error(unknownCode, `Invalid value '${name}' for InstanceType.`);
  return type;
}

function render(type: InstanceType): XmlFields {
  return {
    instanceType: type.name,
    currentGeneration: true,
    processorInfo: { supportedArchitectures: [type.architecture] },
    vCpuInfo: { defaultVCpus: type.vcpus },
    supportedUsageClasses: ['on-demand', 'spot'],
    supportedRootDeviceTypes: ['ebs'],
    supportedVirtualizationTypes: ['hvm'],
    burstablePerformanceSupported: type.burstable,
    ebsInfo: { ebsOptimizedSupport: type.canBeEbsOptimized ? 'default' : 'unsupported' },
  };
}

const typeField = lookupIn<InstanceType>({
  'instance-type': (type) => type.name,
  'processor-info.supported-architecture': (type) => type.architecture,
  'vcpu-info.default-vcpus': (type) => type.vcpus,
  'burstable-performance-supported': (type) => type.burstable,
});

const offeringField = lookupIn<{ serial: number; type: string; location: string }>({
  'instance-type': (offering) => offering.type,
  location: (offering) => offering.location,
});

export const instanceTypeActions: Handlers = {
  /** Every zone offers every type. */
  DescribeInstanceTypeOfferings(region, params) {
    const locationType = params.oneOf('LocationType', ['region', 'availability-zone']) ?? 'region';
    const locations = locationType === 'region' ? [region.name] : region.zones;
    const offerings = [...TYPES.keys()]
      .flatMap((type) => locations.map((location) => ({ type, location })))
      .map((offering, serial) => ({ ...offering, serial }));
    const { items, nextToken } = select(region, params, offerings, offeringField);
    return {
      instanceTypeOfferingSet: items.map(({ type, location }) => ({ instanceType: type, locationType, location })),
      nextToken,
    };
  },

  DescribeInstanceTypes(region, params) {
    const named = params.list('InstanceType').map((name) => instanceTypeNamed(name, 'InvalidInstanceType'));
    const candidates = named.length > 0 ? named.sort((a, b) => a.serial - b.serial) : [...TYPES.values()];
    const { items, nextToken } = select(region, params, candidates, typeField);
    return { instanceTypeSet: items.map(render), nextToken };
  },
};
