// What the provisioners of a resource are read as.
import { expect, onTestFinished, test, vi } from 'vitest';
import { allowsLocalExec } from '../../src/cli/worker-settings.js';
import { loadTerraform } from '../../src/index.js';
import { catalogWith } from '../../src/kinds/ec2/schemas.js';
import { formatIssue } from '../../src/language/issues.js';
import { readRoot } from '../../src/terraform/read/root.js';
import { folderWith } from '../support/folders.js';
import { call, disk } from '../support/terraform.js';

const OPTIONS = { name: 'lab', region: 'us-east-1' };
const LOGIN = 'connection {\nhost = "h"\npassword = "hush"\n}\n';

const provisioner = (type: string, ...lines: string[]) => `provisioner "${type}" {\n${lines.join('\n')}\n}\n`;
const load = (main: string, files = {}) => loadTerraform(folderWith({ 'main.tf': main, ...files }), OPTIONS);

function resourcesOf(text: string, file = 'main.tf') {
  const { document, faults } = readRoot(folderWith({ [file]: text }), OPTIONS, catalogWith());
  expect(faults).toEqual([]);
  return document.resources;
}

test("they become one block with the resource's keys, in which self is its member", () => {
  const resources = resourcesOf(
    disk(
      'a',
      'count = 2\nconnection {\nhost = self.id\nuser = "a"\nprivate_key = var.key\nagent = false\n}\n' +
        provisioner('remote-exec', 'inline = [for self in [self.arn] : self]', 'connection { user = "b" }') +
        provisioner('local-exec', 'command = "x"', 'when = "destroy"', 'on_failure = continue'),
    ),
  );
  expect(resources).toEqual({
    'aws_ebs_volume.a': { availability_zone: 'us-east-1a', size: 1, count: 2 },
    'holdfast_provisioner.aws_ebs_volume_a': {
      count: 2,
      target: '${aws_ebs_volume.a[count.index].id}',
      on_create: {
        1: { remote_exec: { inline: '${[for self in [aws_ebs_volume.a[count.index].arn] : self]}' }, continues: false },
      },
      on_destroy: { 2: { local_exec: { command: 'x' }, continues: true } },
      connections: { 1: { host: '${aws_ebs_volume.a[count.index].id}', user: 'b' } },
      credentials: { 1: { private_key: '${sensitive(var.key)}' } },
      runs_locally: true,
    },
  });
});

test("Terraform's JSON syntax gives the same", () => {
  const body = { availability_zone: 'us-east-1a', size: 1, provisioner: [{ 'local-exec': { command: '${self.id}' } }] };
  expect(resourcesOf(JSON.stringify({ resource: { aws_ebs_volume: { a: body } } }), 'main.tf.json')).toEqual(
    resourcesOf(disk('a', provisioner('local-exec', 'command = self.id'))),
  );
});

test("the client collects each member's files, also in a module", async () => {
  const { submission, addresses, holdsSecrets } = await load(call('m', 'm'), {
    'm/main.tf': `variable "unset" { default = null }\n${disk(
      'a',
      `for_each = { x = ["x.sh"] }\n${LOGIN}` +
        provisioner('remote-exec', 'scripts = [for name in each.value : "${path.module}/${name}"]') +
        provisioner('file', 'source = "${path.module}/conf/"', 'destination = "/d"') +
        provisioner('file', 'source = var.unset', 'content = "c"', 'destination = "/d"'),
    )}`,
    'm/x.sh': 'a\r\n',
    'm/conf/sub/bin': Buffer.from([255]),
  });
  expect(addresses).toContain('module.m.holdfast_provisioner.aws_ebs_volume_a');
  expect(Object.values(submission.files)).toEqual(['\0YQ0K\0', 'sub/\0\0sub/bin\0/w==\0']);
  expect(holdsSecrets).toBe(true);
});

test.for([
  ['only ssh is supported', 8, `connection {\nhost = "h"\npassword = "hush"\n\ntype = "winrm"\n}\n`, 'inline = ["x"]'],
  ['a proxy is not supported', 6, 'connection {\nhost = "h"\nproxy_host = "p"\n}\n', 'inline = ["x"]'],
  ['did you mean', 6, 'connection {\nhost = "h"\nusr = "u"\n}\n', 'inline = ["x"]'],
  ['needs a connection block', 4, '', 'inline = ["x"]'],
  ['needs inline or script or scripts', 8, LOGIN, ''],
  ['set exactly one of inline, script, scripts', 8, LOGIN, 'inline = ["x"]\nscripts = []'],
  ['expected create or destroy', 10, LOGIN, 'inline = ["x"]\nwhen = later'],
  ['no such file', 9, LOGIN, 'script = "missing.sh"'],
  ['its path cannot depend on a resource', 9, LOGIN, 'script = self.id'],
])('it is refused at its line, with no secret quoted: %s', async ([message, line, connection, lines]) => {
  const { issues } = await load(disk('a', connection + provisioner('remote-exec', lines))).catch((error) => error);
  expect(issues).toEqual([expect.objectContaining({ line, message: expect.stringContaining(message) })]);
  expect(JSON.stringify(issues)).not.toContain('hush');
});

test.for([
  ['expected one label', disk('a', provisioner('chef'))],
  [
    'at its last apply',
    `${disk('a')}removed {\nfrom = aws_vpc.a\n${provisioner('local-exec', 'when = destroy', 'command = "x"')}}`,
  ],
  [
    'which is taken',
    `${disk('a', provisioner('local-exec', 'command = "x"'))}resource "holdfast_provisioner" "aws_ebs_volume_a" { target = "x" }`,
  ],
])('it is refused: %s', async ([message, main]) => {
  const { issues } = await load(main).catch((error) => error);
  expect(issues.map(formatIssue)).toEqual([expect.stringContaining(message)]);
});

test('only a yes in HOLDFAST_ALLOW_LOCAL_EXEC allows local-exec', () => {
  onTestFinished(() => void vi.unstubAllEnvs());
  const allows = (text: string): boolean => {
    vi.stubEnv('HOLDFAST_ALLOW_LOCAL_EXEC', text);
    return allowsLocalExec(undefined);
  };
  expect(['true', '1', 'false', '0', ''].map(allows)).toEqual([true, true, false, false, false]);
  expect(() => allows('off')).toThrow('takes true or false');
});
