import {
  CreateSubnetCidrReservationCommand,
  DeleteSubnetCidrReservationCommand,
  type Filter,
  GetSubnetCidrReservationsCommand,
} from '@aws-sdk/client-ec2';
import { inParallel, unique } from '../../../model/lists.js';
import type { Observation } from '../../../resources/kind.js';
import { type CidrReservationArgs, cidrReservation } from '../../../resources/network/cidr-reservation.js';
import type { Ec2 } from '../../aws/ec2.js';
import { NOT_FOUND, tolerating } from '../../aws/errors.js';
import { tagsFrom } from '../../aws/filters.js';
import type { Driver } from '../../driver.js';
import { madeBy, required, waitUntilReady } from '../common.js';
import { describeSubnets } from './subnet.js';

type Seen = Observation<CidrReservationArgs>;

const SUBNETS_AT_A_TIME = 8;

/** EC2 lists reservations only subnet by subnet. */
async function reservationsIn(ec2: Ec2, subnetIds: (string | undefined)[], Filters?: Filter[]): Promise<Seen[]> {
  const seen: Seen[] = [];
  await inParallel(unique(subnetIds.filter(Boolean)), SUBNETS_AT_A_TIME, async (SubnetId) => {
    const listing = ec2.list(
      (NextToken) => new GetSubnetCidrReservationsCommand({ SubnetId, Filters, NextToken }),
      (page) => page.SubnetIpv4CidrReservations,
    );
    for (const found of (await tolerating(NOT_FOUND.subnet, listing)) ?? []) {
      seen.push({
        id: found.SubnetCidrReservationId ?? '',
        status: 'ready',
        args: {
          subnet_id: found.SubnetId,
          cidr_block: found.Cidr,
          reservation_type: found.ReservationType,
          description: found.Description,
        },
        attributes: { owner_id: found.OwnerId },
        tags: tagsFrom(found.Tags),
      });
    }
  });
  return seen;
}

async function search(ec2: Ec2, filters: Filter[]): Promise<Seen[]> {
  const subnetIds = (await describeSubnets(ec2, [])).map(({ SubnetId }) => SubnetId);
  return reservationsIn(ec2, subnetIds, filters);
}

export const cidrReservationDriver: Driver<CidrReservationArgs> = {
  kind: cidrReservation,
  resourceType: 'subnet-cidr-reservation',
  search,
  find: (ec2, attempt) =>
    attempt.args.subnet_id
      ? reservationsIn(ec2, [attempt.args.subnet_id], madeBy(attempt))
      : search(ec2, madeBy(attempt)),
  isOnlyListed: true,
  async read(ec2, members) {
    const ids = new Set(members.map(({ id }) => id));
    const subnetIds = members.map(({ args }) => args.subnet_id);
    // One that a sweep found by its tags alone has no recorded subnet.
    const seen = await (subnetIds.every(Boolean) ? reservationsIn(ec2, subnetIds) : search(ec2, []));
    return seen.filter(({ id }) => ids.has(id));
  },

  async create(ec2, { args, tagged }) {
    const { SubnetCidrReservation } = await ec2.send(
      new CreateSubnetCidrReservationCommand({
        SubnetId: args.subnet_id,
        Cidr: args.cidr_block,
        ReservationType: args.reservation_type,
        Description: args.description,
        TagSpecifications: [tagged('subnet-cidr-reservation')],
      }),
    );
    return [{ id: required(SubnetCidrReservation?.SubnetCidrReservationId, 'reservation ID') }];
  },

  steps: [waitUntilReady()],

  notFound: NOT_FOUND.cidrReservation,
  async remove(ec2, { id }) {
    await ec2.send(new DeleteSubnetCidrReservationCommand({ SubnetCidrReservationId: id }));
    return 'gone';
  },
};
