// What the planner does about data disks, fallbacks and batches, worked out on paper.
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { carriedOut, membersIn, NO_RECORD, planFor } from '../support/plans.js';

const [A, B, PICKED] = ['us-east-1a', 'us-east-1b', 'us-east-1c'];
const SERVER = { ami: 'ami-1', instance_type: 't3.micro' };

const applied = (resources) => carriedOut(planFor(resources, NO_RECORD), NO_RECORD);
const changesTo = ({ plan }, address) => plan.changes.filter((change) => change.address === address);
const shown = (change) => Object.fromEntries(change.differences.map(({ path, after }) => [path, after]));
const attachment = (volume, instance, more) => ({
  device_name: '/dev/sdf',
  volume_id: `\${aws_ebs_volume.${volume}.id}`,
  instance_id: `\${aws_instance.${instance}.id}`,
  ...more,
});
const server = (args, disk) => ({
  'aws_instance.node': { ...SERVER, ...args },
  'aws_ebs_volume.data': { size: 1, availability_zone: '${aws_instance.node.availability_zone}', ...disk },
  'aws_volume_attachment.data': attachment('data', 'node'),
});

describe('a data disk', () => {
  const subnet = (args) => ({ 'aws_subnet.s': { vpc_id: 'vpc-1', cidr_block: '10.0.0.0/24', ...args } });

  test('holds a subnet that is made again to its zone, as after a ttl that kept only the disk', () => {
    const resources = { ...subnet(), ...server({ subnet_id: '${aws_subnet.s.id}' }) };
    const record = applied(resources);
    const schedule = planFor(resources, {
      ...record,
      blocks: { 'aws_ebs_volume.data': record.blocks['aws_ebs_volume.data'] },
    });
    expect(changesTo(schedule, 'aws_ebs_volume.data')).toEqual([]);
    expect(shown(changesTo(schedule, 'aws_subnet.s')[0])).toMatchObject({ availability_zone: PICKED });
  });

  test.for([
    ['its zone', { availability_zone: B }],
    ['every option', { availability_zone: B, capacity: { fallbacks: [{ availability_zone: PICKED }] } }],
    ['a new subnet', { subnet_id: '${aws_subnet.s.id}' }, subnet({ availability_zone: B })],
  ])('is shown as lost when the edit moves its server by %s', ([, args, more]) => {
    const schedule = planFor({ ...more, ...server(args) }, applied(server({ availability_zone: A })));
    expect(changesTo(schedule, 'aws_ebs_volume.data')).toMatchObject([{ action: 'replace', effects: ['data loss'] }]);
  });

  test('is not replaced for a value that is merely unknown', () => {
    const availability_zone = 'us-east-1${substr(aws_instance.node.availability_zone, 9, 1)}';
    const stack = (ami) => server({ ami }, { availability_zone });
    expect(() => planFor(stack('ami-2'), applied(stack('ami-1')))).toThrow(
      'aws_ebs_volume.data: its availability_zone is not known until the apply',
    );
  });

  test('is not replaced to bring together a gang that is spread over zones', () => {
    const stack = (args) => ({
      'aws_instance.node': { ...SERVER, count: 2, ...args },
      'aws_ebs_volume.data': {
        count: 2,
        size: 1,
        availability_zone: '${aws_instance.node[count.index].availability_zone}',
      },
    });
    const spread = applied(stack({ availability_zone: `\${["${A}", "${B}"][count.index]}` }));
    expect(() => planFor(stack({ ami: 'ami-2', capacity: { together: true } }), spread)).toThrow(
      `aws_ebs_volume.data[1]: is in ${B} and would lose its data`,
    );
  });

  test('is not replaced because what it follows has drifted to another zone', () => {
    const record = applied(server());
    const [{ id }] = membersIn(record);
    const seen = new Map([[id, { id, status: 'ready', args: {}, attributes: { availability_zone: B } }]]);
    expect(() => planFor(server(), record, seen)).toThrow('aws_ebs_volume.data: would lose its data only because');
  });

  test('that its server could no longer reach keeps that server from being replaced', () => {
    const stack = (availability_zone) => server({ availability_zone }, { availability_zone: A });
    expect(() => planFor(stack(B), applied(stack(A)))).toThrow(`its disk is in ${A}`);
  });

  describe.for([{ lifecycle: { prevent_destroy: true } }, { disable_api_termination: true }])('under %j', (guard) => {
    const stack = (count, attached) => ({
      'aws_instance.node': { ...SERVER, count, availability_zone: A, ...guard },
      'aws_instance.other': { ...SERVER, availability_zone: A },
      'aws_ebs_volume.data': { size: 1, availability_zone: A },
      'aws_volume_attachment.data': attachment('data', 'node[length(aws_instance.node) - 1]', attached),
    });

    test('is not taken away by an edit to another block', () => {
      expect(() => planFor(stack(2), applied(stack(1)))).toThrow('would take aws_ebs_volume.data from it');
    });

    test('can be moved or detached by an edit to its attachment', () => {
      const record = applied(stack(1));
      const { 'aws_volume_attachment.data': _attached, ...detached } = stack(1);
      const edits = [stack(1, { device_name: '/dev/sdg' }), stack(1, { instance_id: '${aws_instance.other.id}' })];
      const actions = [...edits, detached].map((edited) => planFor(edited, record).plan.changes[0].action);
      expect(actions).toEqual(['replace', 'replace', 'delete']);
    });
  });
});

describe('the plan for a member with fallbacks', () => {
  const fallbacks = [{ availability_zone: B }, { instance_type: 'm5.large' }];
  const options = (ami) => ({ ami, availability_zone: A, capacity: { fallbacks } });

  test('starts from option 1, whichever one it runs on', () => {
    const record = applied({ 'aws_instance.node': { ...SERVER, availability_zone: B } });
    const [change] = planFor({ 'aws_instance.node': { ...SERVER, ...options('ami-2') } }, record).plan.changes;
    expect(change.differences).toEqual([
      { path: 'ami', before: 'ami-1', after: 'ami-2', forcesReplacement: true },
      { path: 'availability_zone', before: B, after: A },
      { path: 'capacity.fallbacks[0]', after: `t3.micro in ${B}` },
      { path: 'capacity.fallbacks[1]', after: `m5.large in ${A}` },
    ]);
  });

  test('says which options its disk rules out', () => {
    const [change] = planFor(server(options('ami-2')), applied(server({ availability_zone: B }))).plan.changes;
    expect(change.reason).toBe(
      `it is held to ${B}, beside aws_ebs_volume.data; option 1 is skipped, and it starts from option 2`,
    );
    expect(shown(change)).toEqual({
      ami: 'ami-2',
      'capacity.fallbacks[0]': `t3.micro in ${B}`,
      'capacity.fallbacks[1]': `m5.large in ${A} (skipped)`,
    });
  });
});

describe('a rollout', () => {
  /** The ways to give each of some servers a disk. `serverOf` gives the key of the server that a follower belongs to. */
  const LAYOUTS = {
    count: (count) => ({
      members: { count },
      blocks: {
        'aws_ebs_volume.v': {
          count,
          size: 1,
          availability_zone: '${element(aws_instance.node[*].availability_zone, count.index)}',
        },
        'aws_volume_attachment.t': attachment('v[count.index]', 'node[count.index]', { count }),
        'aws_eip.ip': { count },
        'aws_eip_association.ip': {
          count,
          allocation_id: '${aws_eip.ip[count.index].id}',
          instance_id: '${aws_instance.node[count.index].id}',
        },
      },
      perServer: 2,
      serverOf: (_address, key) => key,
    }),
    for_each: (count) => ({
      members: { for_each: Array.from({ length: count }, (_, at) => `k${at}`) },
      blocks: {
        'aws_ebs_volume.v': {
          for_each: '${aws_instance.node}',
          size: 1,
          availability_zone: '${each.value.availability_zone}',
        },
        'aws_volume_attachment.t': attachment('v[each.key]', 'node[each.key]', { for_each: '${aws_instance.node}' }),
      },
      perServer: 1,
      serverOf: (_address, key) => key,
    }),
    'a block each': (count) => ({
      members: { count },
      blocks: Object.fromEntries(
        Array.from({ length: count }, (_, at) => [
          [`aws_ebs_volume.v${at}`, { size: 1, availability_zone: PICKED }],
          [`aws_volume_attachment.t${at}`, attachment(`v${at}`, `node[${at}]`)],
        ]).flat(),
      ),
      perServer: 1,
      serverOf: (address) => Number(address.at(-1)),
    }),
  };
  const rolledOut = ({ members, blocks }, batch_size) => {
    const stack = (ami) => ({
      'aws_instance.node': { ...SERVER, ...members, ami, rollout: { batch_size } },
      ...blocks,
    });
    return planFor(stack('ami-2'), applied(stack('ami-1')));
  };

  test('takes a phase for each batch, with just the attachments and addresses of that batch', () => {
    const sizes = fc.integer({ min: 1, max: 6 });
    const property = fc.property(fc.constantFrom(...Object.keys(LAYOUTS)), sizes, sizes, (name, count, batchSize) => {
      const layout = LAYOUTS[name](count);
      const { phases } = rolledOut(layout, batchSize);
      expect(phases).toHaveLength(Math.ceil(count / batchSize));
      for (const { converge } of phases) {
        const { 'aws_instance.node': batch, ...followers } = converge;
        const served = Object.entries(followers).flatMap(([address, { update, replace }]) =>
          [...update, ...replace].map((key) => layout.serverOf(address, key)),
        );
        expect(batch.retire).toEqual(batch.replace);
        expect(batch.replace.length).toBeLessThanOrEqual(batchSize);
        expect(served.sort()).toEqual(batch.replace.flatMap((key) => Array(layout.perServer).fill(key)));
      }
    });
    fc.assert(property, { numRuns: 40 });
  });

  test('with more batches than a history can hold is refused, with a batch size that will do', () => {
    let refusal = '';
    try {
      rolledOut(LAYOUTS.count(400), 1);
    } catch (error) {
      refusal = error.message;
    }
    const [, size] = refusal.match(/^aws_instance.node.rollout.batch_size: .* raise it to (\d+)$/);
    expect(rolledOut(LAYOUTS.count(400), Number(size)).phases).toHaveLength(Math.ceil(400 / Number(size)));
  });
});
