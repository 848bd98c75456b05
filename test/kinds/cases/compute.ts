import { DeleteKeyPairCommand, DeletePlacementGroupCommand, DeleteTagsCommand } from '@aws-sdk/client-ec2';
import { expect } from 'vitest';
import { VPC } from '../../support/stacks.js';
import { tagChange } from './common.js';
import { ebsVolume, volumeAttachment } from './disks.js';
import { instance } from './instance.js';
import { spotInstanceRequest } from './spot.js';

const publicKey = (filler) => `ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI${filler.repeat(43)}`;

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

/** The tags of each VPC, by its range, apart from Holdfast's own. */
const tagged = (expected) => (inventory) => {
  const isUsers = ([key]) => !key.startsWith('holdfast:');
  const seen = inventory.vpcs.map(({ cidrBlock, tags }) => [
    cidrBlock,
    Object.fromEntries(Object.entries(tags).filter(isUsers)),
  ]);
  expect(Object.fromEntries(seen)).toEqual(expected);
};

const ec2Tag = {
  type: 'aws_ec2_tag',
  base: VPC,
  args: { resource_id: '${aws_vpc.main.id}', key: 'team', value: 'search' },
  inventory: tagged({ '10.0.0.0/16': { team: 'search' } }),
  deleteOutside: (ec2, { vpcs }) =>
    ec2.send(new DeleteTagsCommand({ Resources: [vpcs[0].id], Tags: [{ Key: 'team' }] })),
  changes: {
    resource_id: {
      base: { 'aws_vpc.other': { cidr_block: '10.1.0.0/16' } },
      to: { resource_id: '${aws_vpc.other.id}' },
      how: 'replace',
      inventory: tagged({ '10.0.0.0/16': {}, '10.1.0.0/16': { team: 'search' } }),
    },
    key: { to: { key: 'owner' }, how: 'replace', inventory: tagged({ '10.0.0.0/16': { owner: 'search' } }) },
    value: { to: { value: '' }, how: 'update', inventory: tagged({ '10.0.0.0/16': { team: '' } }) },
  },
};

export const computeCases = [
  instance,
  keyPair,
  placementGroup,
  spotInstanceRequest,
  ec2Tag,
  ebsVolume,
  volumeAttachment,
];
