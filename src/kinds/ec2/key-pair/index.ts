import { DeleteKeyPairCommand, DescribeKeyPairsCommand, type Filter, ImportKeyPairCommand } from '@aws-sdk/client-ec2';
import type { Observation } from '../../schema.js';
import { waitUntilReady } from '../../steps.js';
import type { Ec2 } from '../client/ec2.js';
import { exactly, tagsFrom } from '../client/filters.js';
import { NOT_FOUND } from '../errors.js';
import type { Ec2Kind } from '../kind.js';
import { describedBy, required, tagged, writeTags } from '../shared/calls.js';
import { type KeyPairArgs, keyPairSchema, withoutComment } from './schema.js';

async function search(ec2: Ec2, Filters: Filter[], KeyPairIds?: string[]): Promise<Observation<KeyPairArgs>[]> {
  const { KeyPairs = [] } = await ec2.send(
    new DescribeKeyPairsCommand({ Filters, KeyPairIds, IncludePublicKey: true }),
  );
  return KeyPairs.map((found) => ({
    id: found.KeyPairId ?? '',
    status: 'ready',
    args: { key_name: found.KeyName, public_key: found.PublicKey && withoutComment(found.PublicKey) },
    attributes: {
      id: found.KeyName,
      key_pair_id: found.KeyPairId,
      arn: ec2.arn(`key-pair/${found.KeyName}`),
      key_type: found.KeyType,
      fingerprint: found.KeyFingerprint,
    },
    tags: tagsFrom(found.Tags),
  }));
}

export const keyPairKind: Ec2Kind<KeyPairArgs> = {
  ...keyPairSchema,
  resourceType: 'key-pair',
  ...describedBy('key-pair-id', NOT_FOUND.keyPair, search),

  async create(ec2, { args, ownerTags }) {
    const { KeyPairId } = await ec2.send(
      new ImportKeyPairCommand({
        KeyName: args.key_name,
        PublicKeyMaterial: Buffer.from(args.public_key),
        TagSpecifications: [tagged(ownerTags, 'key-pair', args.tags)],
      }),
    );
    return [{ id: required(KeyPairId, 'key pair ID') }];
  },
  async locate(ec2, given) {
    const seen = (await search(ec2, [])).find(({ id, args }) => id === given || args.key_name === given);
    return seen && { seen };
  },

  rivals: async (ec2, args) => (await search(ec2, exactly({ 'key-name': args.key_name }))).map(({ id }) => id),

  steps: [waitUntilReady(), writeTags()],

  async remove(ec2, { id }) {
    // By ID, as the name may since have passed to someone else's key.
    await ec2.send(new DeleteKeyPairCommand({ KeyPairId: id }));
    return 'gone';
  },
};
