import { z } from 'zod';
import { id, tagMap } from '../fields.js';
import { claim, type Kind } from '../kind.js';

const schema = z.object({
  vpc_id: id('vpc').optional().describe('The VPC to attach it to. Changing it once it is attached replaces it.'),
  tags: tagMap(),
});

export type InternetGatewayArgs = z.output<typeof schema>;

export const internetGateway: Kind<InternetGatewayArgs> = {
  type: 'aws_internet_gateway',
  summary: "A VPC's gateway to the internet.",
  schema,
  attributes: { id: 'The gateway ID.', arn: 'Its ARN.', owner_id: 'The account that owns it.' },
  createAction: 'CreateInternetGateway',
  repeatGuard: 'nothing',
  updatable: ['vpc_id', 'tags'],
  // It cannot leave a VPC that still has public addresses, and what holds those is deleted only at the end of an apply.
  forcesReplacement: (path, before, after) =>
    path === 'vpc_id' && before.vpc_id !== undefined && before.vpc_id !== after.vpc_id,
  claims: (args) => claim('internet gateway', args.vpc_id),
};
