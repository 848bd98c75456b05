// Reads user data back from EC2, as a record holds only its digest.
import { DescribeInstanceAttributeCommand } from '@aws-sdk/client-ec2';
import { forEachAsync } from 'es-toolkit';
import { concealed } from '../../../language/digests.js';
import type { Handover } from '../../../model/handover.js';
import type { Json } from '../../../model/json.js';
import { groupBy } from '../../../model/lists.js';
import type { Args } from '../../../model/record.js';
import { tolerating } from '../../errors.js';
import type { Existing } from '../../kind.js';
import type { Ec2 } from '../client/ec2.js';
import { NOT_FOUND } from '../errors.js';

const LANES = 8;

export async function readUserData(ec2: Ec2, id: string): Promise<string> {
  const { UserData } = await ec2.send(new DescribeInstanceAttributeCommand({ InstanceId: id, Attribute: 'userData' }));
  return Buffer.from(UserData?.Value ?? '', 'base64').toString();
}

/** Terraform sends a file as it is, where Holdfast reads it without a byte order mark and with LF. */
export function asRead(sent: string): string {
  return sent.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');
}

/** One call serves all the members with the same digest. What someone else has put in its place is not given out. */
export async function handOverUserData(
  ec2: Ec2,
  members: Existing<Args>[],
  instanceOf: (member: Existing<Args>) => Json | undefined,
): Promise<Handover> {
  const texts: Record<string, string> = {};
  const having = members.filter((member) => member.args.user_data !== undefined && instanceOf(member));
  await forEachAsync(
    groupBy(having, ({ args }) => String(args.user_data)),
    async ([first]) => {
      const digest = String(first.args.user_data);
      const sent = await tolerating(NOT_FOUND.instance, readUserData(ec2, String(instanceOf(first))));
      if (sent !== undefined && [sent, asRead(sent)].map(concealed).includes(digest)) texts[digest] = sent;
    },
    { concurrency: LANES },
  );
  return { texts };
}
