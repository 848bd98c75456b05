// Checks that each image and instance type exists, and that they fit each other, the root disk and the zone.
import {
  DescribeImagesCommand,
  DescribeInstanceTypeOfferingsCommand,
  DescribeInstanceTypesCommand,
  type Image,
  type InstanceTypeInfo,
} from '@aws-sdk/client-ec2';
import { stringsIn } from '../../../model/json.js';
import { groupBy } from '../../../model/lists.js';
import { valueAt } from '../../../model/paths.js';
import type { Ec2 } from '../client/ec2.js';
import { byIds } from '../client/filters.js';
import { allNamed, faultOf, ifAllowed, type Subject, textOf } from './subject.js';
import { SORTS, type Surroundings } from './surroundings.js';

/** Each part is unset where it could not be read. */
interface Catalogue {
  images?: Map<string | undefined, Image>;
  types?: Map<string | undefined, InstanceTypeInfo>;
  /** For each type, its zones. */
  offerings?: Map<string, (string | undefined)[]>;
}

export async function checkLaunches(ec2: Ec2, all: Subject[], surroundings: Surroundings): Promise<string[]> {
  const subjects = all.filter(({ asked }) => asked.ami ?? asked.instance_type);
  const catalogue = await readCatalogue(ec2, subjects);
  const faults = subjects.flatMap((subject) => refusals(subject, catalogue).map((it) => faultOf(subject.draft, it)));
  // An option that is not offered is only skipped, unless every one is.
  const unoffered = groupBy(subjects, ({ draft }) => faultOf(draft, '')).flatMap((options) => {
    const reasons = options.map((subject) => whyNotOffered(subject, catalogue, surroundings));
    return reasons.every(Boolean) ? [faultOf(options[0].draft, reasons.join(', and '))] : [];
  });
  return [...faults, ...unoffered];
}

async function readCatalogue(ec2: Ec2, subjects: Subject[]): Promise<Catalogue> {
  const typeNames = allNamed(subjects, 'instance_type');
  const [images, types, offerings] = await Promise.all([
    ifAllowed(
      byIds('image-id', allNamed(subjects, 'ami'), (Filters) =>
        ec2.list(
          // A deprecated image still launches.
          (NextToken) => new DescribeImagesCommand({ Filters, NextToken, IncludeDeprecated: true }),
          (page) => page.Images,
        ),
      ),
    ),
    ifAllowed(
      byIds('instance-type', typeNames, (Filters) =>
        ec2.list(
          (NextToken) => new DescribeInstanceTypesCommand({ Filters, NextToken }),
          (page) => page.InstanceTypes,
        ),
      ),
    ),
    ifAllowed(
      byIds('instance-type', typeNames, (Filters) =>
        ec2.list(
          (NextToken) =>
            new DescribeInstanceTypeOfferingsCommand({ LocationType: 'availability-zone', Filters, NextToken }),
          (page) => page.InstanceTypeOfferings,
        ),
      ),
    ),
  ]);
  return {
    images: images && new Map(images.map((image) => [image.ImageId, image])),
    types: types && new Map(types.map((type) => [type.InstanceType, type])),
    offerings:
      offerings &&
      new Map(
        groupBy(offerings, ({ InstanceType = '' }) => InstanceType).map((ofType) => [
          ofType[0].InstanceType ?? '',
          ofType.map(({ Location }) => Location),
        ]),
      ),
  };
}

/** What EC2 answers as a bad parameter, which fails the block on whichever option it is met. */
function refusals({ asked }: Subject, { images, types }: Catalogue): string[] {
  const [ami, typeName] = [textOf(asked.ami), textOf(asked.instance_type)];
  const [image, type] = [images?.get(ami), types?.get(typeName)];
  if (typeName && types && !type) return [`there is no instance type ${typeName}`];
  if (!ami || !images) return [];
  if (!image) return [`there is no image ${ami}`];
  if (image.State !== 'available') return [`image ${ami} is ${image.State}`];

  const runs = type?.ProcessorInfo?.SupportedArchitectures;
  if (runs && image.Architecture && !runs.includes(image.Architecture)) {
    return [`image ${ami} is for ${image.Architecture}, and ${typeName} runs ${runs.join(' or ')}`];
  }
  const size = valueAt(asked, 'root_block_device.volume_size');
  const least = image.BlockDeviceMappings?.find(({ DeviceName }) => DeviceName === image.RootDeviceName)?.Ebs
    ?.VolumeSize;
  return Number(size) < Number(least) ? [`a root disk of ${size} GiB is less than the ${least} of image ${ami}`] : [];
}

function whyNotOffered(
  { draft, args, asked }: Subject,
  { types, offerings }: Catalogue,
  surroundings: Surroundings,
): string | undefined {
  const type = textOf(asked.instance_type);
  if (!type) return undefined;
  if (args.ebs_optimized && types?.get(type)?.EbsInfo?.EbsOptimizedSupport === 'unsupported') {
    return `${type} cannot be EBS-optimized`;
  }
  const subnet = surroundings.get(SORTS.subnet)?.get(textOf(args.subnet_id) ?? '');
  const zone =
    textOf(args.availability_zone ?? subnet?.args.availability_zone) ?? stringsIn(draft.value?.availability_zone)[0];
  return zone && offerings?.get(type)?.includes(zone) === false ? `${zone} does not offer ${type}` : undefined;
}
