import { z } from 'zod';
import { matching, tagKey, tagValue } from '../../../language/fields.js';
import { claim } from '../../schema.js';
import type { Ec2Schema } from '../kind.js';
import { TAG_ACTIONS } from '../shared/permissions.js';

const schema = z.object({
  resource_id: matching(/^[a-z][a-z0-9-]*-[0-9a-zA-Z]+$/, 'the ID of an EC2 resource').describe('What to tag.'),
  key: tagKey().describe("The tag's key. The resource's own `tags` should not set it too."),
  value: tagValue().describe('Its value. Any that it had before is put back when this block goes.'),
});

export type Ec2TagArgs = z.output<typeof schema>;

export const ec2TagSchema: Ec2Schema<Ec2TagArgs> = {
  type: 'aws_ec2_tag',
  summary: 'One tag on a resource, which may have been made elsewhere.',
  schema,
  attributes: { id: 'The resource ID and the key, joined by a comma.' },
  terraform: {},
  permissions: TAG_ACTIONS,
  importId: ({ args }) => `${args.resource_id},${args.key}`,
  livesIn: ['resource_id'],
  inId: ['resource_id', 'key'],
  ifUnanswered: 'find-then-resend',
  updatable: ['value'],
  looseReferences: ['key', 'value'],
  claims: (args) => claim('tag', args.resource_id, args.key),
};
