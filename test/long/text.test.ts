import { expect } from 'vitest';
import { nodes } from '../support/stacks.js';
import { AMI, test } from '../support/world.js';

const TEXTS = [
  '*',
  'a?',
  'ab',
  'back\\slash\\',
  `"double" 'single'`,
  '<a> &amp; %41+',
  '\u001b[31mred\u001b]0;title\u0007',
  '__proto__',
  'constructor',
  'Ünï 東京 مرحبا 🚀',
  '012345678901',
  '0.20',
  'true',
];

const sameTexts = Object.fromEntries(TEXTS.map((text) => [text, text]));
const userTags = ({ tags }) => Object.entries(tags).filter(([key]) => !key.startsWith('holdfast:'));

test('keys, names and tags stay text from the file to EC2 and back to the terminal', async ({ newWorld }) => {
  const world = await newWorld();
  const resources = (tags) => ({
    'aws_vpc.__proto__': { cidr_block: '10.0.0.0/16', tags },
    'aws_placement_group.constructor': {
      for_each: ['*', 'a?', 'ab', 'a\\"', '__proto__'],
      name: '${each.key}',
      strategy: 'spread',
    },
    'aws_instance.node': { for_each: TEXTS, ami: AMI, instance_type: 't3.micro', tags: { Name: '${each.key}' } },
  });
  const outputs = { ['__proto__']: '${{ for key, node in aws_instance.node : key => node.tags["Name"] }}' };
  const document = (tags) => JSON.stringify(world.document(resources(tags), { outputs }));
  const file = world.file(document(sameTexts), 'stack.json');
  const cli = async (...args) => {
    const { code, stdout, stderr } = await world.cli(args).done;
    expect(code, stdout + stderr).toBe(0);
    expect((stdout + stderr).replaceAll('\n', '')).not.toMatch(/\p{Cc}/u);
    return stdout;
  };
  // Each is then looked for, or repeated, by its name or its keys.
  world.sim.inject({ action: 'CreatePlacementGroup', kind: 'drop-reply', times: 5 });
  world.sim.inject({ action: 'RunInstances', kind: 'drop-reply' });

  await cli('apply', file, '--yes');

  const { vpcs, instances, placementGroups } = world.sim.inventory();
  expect(userTags(vpcs[0]).sort()).toEqual(Object.entries(sameTexts).sort());
  expect(instances.map(({ tags }) => tags.Name).sort()).toEqual(TEXTS.toSorted());
  expect(placementGroups.map(({ name }) => name).sort()).toEqual(['*', '__proto__', 'a?', 'a\\"', 'ab']);
  await cli('plan', file, '--check');
  expect(await cli('status', world.name)).toContain('aws_instance.node["__proto__"]');
  const [[name, printed]] = Object.entries(JSON.parse(await cli('output', world.name, '--json')));
  expect([name, Object.entries(printed).sort()]).toEqual(['__proto__', Object.entries(sameTexts).sort()]);

  await cli('apply', world.file(document({ ab: 'ab' }), 'stack.json'), '--yes');
  expect(userTags(world.sim.inventory().vpcs[0])).toEqual([['ab', 'ab']]);
  await world.expectCleanDestroy();
});

test('an account ID and a price keep their digits from the command line to EC2', async ({ newWorld }) => {
  const world = await newWorld();
  const resources = nodes({
    tags: { account: '${var.account}', price: '${var.price}' },
    instance_market_options: { spot_options: { max_price: '${var.price}' } },
  });
  const file = world.file(world.document(resources, { variables: { account: 1, price: 1 } }));

  await world.cli(['apply', file, '--yes', '--var', 'account=012345678901', '--var', 'price=0.10070']).done;

  expect(world.sim.inventory().instances).toMatchObject([{ tags: { account: '012345678901', price: '0.10070' } }]);
  expect(world.callsTo('RunInstances')[0].params['InstanceMarketOptions.SpotOptions.MaxPrice']).toBe('0.100700');
});
