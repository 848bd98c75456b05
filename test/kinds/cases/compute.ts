import { DeleteKeyPairCommand, DeletePlacementGroupCommand } from '@aws-sdk/client-ec2';
import { tagChange } from './common.js';
import { instance } from './instance.js';

export const publicKey = (filler) => `ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI${filler.repeat(43)}`;

const replacing = (list, to, made, from) => ({ how: 'replace', from, to, inventory: { [list]: [made] } });

const keyPair = {
  type: 'aws_key_pair',
  args: { key_name: 'lab', public_key: `${publicKey('A')} me@laptop\n` },
  inventory: { keyPairs: [{ name: 'lab', publicKey: publicKey('A') }] },
  deleteOutside: (ec2) => ec2.send(new DeleteKeyPairCommand({ KeyName: 'lab' })),
  exclusive: true,
  changes: {
    key_name: replacing('keyPairs', { key_name: 'other' }, { name: 'other' }),
    public_key: replacing('keyPairs', { public_key: publicKey('B') }, { publicKey: publicKey('B') }),
    tags: tagChange('keyPairs'),
  },
};

const placementGroup = {
  type: 'aws_placement_group',
  args: { name: 'lab', strategy: 'partition' },
  inventory: { placementGroups: [{ name: 'lab', strategy: 'partition', partitionCount: 2 }] },
  deleteOutside: (ec2) => ec2.send(new DeletePlacementGroupCommand({ GroupName: 'lab' })),
  exclusive: true,
  changes: {
    name: replacing('placementGroups', { name: 'other' }, { name: 'other' }),
    strategy: replacing('placementGroups', { strategy: 'cluster' }, { strategy: 'cluster' }),
    partition_count: replacing('placementGroups', { partition_count: 5 }, { partitionCount: 5 }),
    spread_level: replacing(
      'placementGroups',
      { spread_level: 'host' },
      { spreadLevel: 'host' },
      { strategy: 'spread' },
    ),
    tags: tagChange('placementGroups'),
  },
};

export const computeCases = [instance, keyPair, placementGroup];
