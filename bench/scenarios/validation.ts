// What it costs to check a large Terraform configuration, which both tools read from the same files.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { terraformIn } from '../../test/peers/terraform.js';
import { CLI } from '../processes.js';
import { type Scenario, type Settings, scaled, type Tool, type Trial } from '../scenario.js';
import { onSite, type Site } from '../site.js';

const repeated = (count: number, text: (index: number) => string): string =>
  Array.from({ length: count }, (_, index) => text(index)).join('');

/** Groups that refer to each other as a tree, and a rule for each. */
const blocks = (count: number): string =>
  repeated(
    Math.ceil(count / 2),
    (index) => `
resource "aws_security_group" "group${index}" {
  tags = { Parent = ${index > 0 ? `aws_security_group.group${(index - 1) >> 1}.id` : '"none"'} }
}
resource "aws_vpc_security_group_ingress_rule" "rule${index}" {
  security_group_id            = aws_security_group.group${index}.id
  referenced_security_group_id = aws_security_group.group${index >> 1}.id
  ip_protocol                  = "-1"
}\n`,
  );

function trialsOf(settings: Settings, work: string, root: string, module = ''): Trial[] {
  const trial = (tool: Tool, validate: (site: Site) => Promise<number>): Trial => ({
    tool,
    run: () =>
      onSite(settings, async (site) => {
        mkdirSync(join(site.folder, 'part'));
        writeFileSync(join(site.folder, 'part/main.tf'), module);
        writeFileSync(join(site.folder, 'main.tf'), `provider "aws" { region = "us-east-1" }\n${root}`);
        return { [work]: { ms: await validate(site) } };
      }),
  });
  return [
    trial('Holdfast', (site) => site.start([CLI, 'validate', site.folder, '--name', 'large']).exits()),
    trial('Terraform at 10', async (site) => {
      const terraform = await terraformIn(site.folder, site.sim.endpoint, site.cleanUp);
      const startedAt = performance.now();
      await terraform('validate');
      return performance.now() - startedAt;
    }),
  ];
}

export const validationScenario: Scenario = {
  name: 'validation',
  trials(settings) {
    const calls = repeated(scaled(settings, 50), (index) => `module "part${index}" { source = "./part" }\n`);
    return [
      ...trialsOf(settings, '1,000 blocks, validate', blocks(scaled(settings, 1000))),
      ...trialsOf(settings, '50 modules of 20 blocks, validate', calls, blocks(20)),
    ];
  },
};
