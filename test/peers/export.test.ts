import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { exportRecord } from '../../src/terraform/export/index.js';
import { MODULES_AND_SECRETS } from '../support/exports.js';
import { folderWith } from '../support/folders.js';
import { newKey, withKeys } from '../support/operating.js';
import { nodes } from '../support/stacks.js';
import { ENCRYPTED_NAMESPACE } from '../support/temporal.js';
import { test } from '../support/world.js';
import { SIMULATED, terraformIn } from './terraform.js';

test('Terraform validates an export of modules and secrets', async ({ newWorld }) => {
  const { sim } = await newWorld({ worker: false });
  const folder = folderWith({ 'main.tf': exportRecord(MODULES_AND_SECRETS).text, 'override.tf': SIMULATED });
  const terraform = await terraformIn(folder, sim.endpoint, onTestFinished);
  expect(await terraform('validate')).toContain('The configuration is valid');
});

test('given the values of its variables, Terraform plans no change to an export', async ({ newWorld }) => {
  const world = await newWorld({ namespace: ENCRYPTED_NAMESPACE, worker: false });
  const keys = [newKey('k1')];
  await world.startWorker({ keys });
  const rule = {
    security_group_id: '${aws_security_group.web.id}',
    type: 'ingress',
    protocol: 'tcp',
    from_port: 22,
    to_port: 22,
  };
  const stack = world.stack({
    ...nodes({ user_data: 'echo', user_data_replace_on_change: true, tags: { Owner: '${sensitive("hush")}' } }),
    'aws_security_group.web': { name: 'web' },
    'aws_security_group_rule.ssh': { ...rule, cidr_blocks: ['${sensitive("198.51.100.7/32")}'] },
  });
  const { text, imports } = await withKeys(world, keys, async (holdfast) => {
    await (await holdfast.apply(stack)).result();
    const exported = await holdfast.export(world.name);
    await (await holdfast.release(world.name)).result();
    return exported;
  });

  // Terraform counts marking a value as a change, though it sends nothing for it.
  const unmarked = text.replace(/sensitive += true/g, '');
  const terraform = await terraformIn(
    folderWith({ 'main.tf': unmarked, 'override.tf': SIMULATED }),
    world.sim.endpoint,
    onTestFinished,
  );
  const { id } = imports.find(({ address }) => address === 'aws_security_group_rule.ssh');
  const values = {
    aws_instance_node_tags_Owner: 'hush',
    aws_security_group_rule_ssh_cidr_blocks: ['198.51.100.7/32'],
    aws_security_group_rule_ssh_import_ID: id.replace('(sensitive)', '198.51.100.7/32'),
  };
  writeFileSync(join(terraform.folder, 'terraform.tfvars.json'), JSON.stringify(values));
  expect(await terraform('plan')).toContain('3 to import, 0 to add, 0 to change, 0 to destroy');
});
