import { z } from 'zod';
import { cidr, id, oneOf, text } from '../fields.js';
import { type Kind, rangeClaim } from '../kind.js';

const schema = z.object({
  subnet_id: id('subnet').describe('The subnet that it is in.'),
  cidr_block: cidr(4).describe("The IPv4 range, inside the subnet's."),
  reservation_type: oneOf('prefix', 'explicit').describe(
    '`prefix` keeps the range for prefix delegation, and `explicit` for addresses that are asked for by number.',
  ),
  description: text({ max: 255 }).optional().describe('What it is for.'),
});

export type CidrReservationArgs = z.output<typeof schema>;

export const cidrReservation: Kind<CidrReservationArgs> = {
  type: 'aws_ec2_subnet_cidr_reservation',
  summary: 'A range of a subnet from which EC2 assigns no addresses by itself.',
  schema,
  attributes: { id: 'The reservation ID.', owner_id: 'The account that owns it.' },
  createAction: 'CreateSubnetCidrReservation',
  repeatGuard: 'unique',
  claims: (args) => rangeClaim('reservation', args.subnet_id, args.cidr_block),
};
