import { afterAll, beforeAll, expect } from 'vitest';
import { freePort } from '../../src/dev/temporal-server.js';
import { gpus, rooms } from '../support/capacity.js';
import { startDev } from '../support/dev.js';
import { folderWith } from '../support/folders.js';
import { cluster, NETWORK } from '../support/stacks.js';
import { eventually, test } from '../support/world.js';
import { launchChromium } from './browser.js';

let browser = null;
beforeAll(async () => {
  browser = await launchChromium();
});
afterAll(() => browser?.close());

async function openUi(newWorld, options) {
  const uiPort = await freePort(0);
  const world = await newWorld({ server: { uiPort }, ...options });
  const page = await browser.newPage({ viewport: { width: 1500, height: 860 }, timezoneId: 'UTC', locale: 'en-US' });
  const base = `http://127.0.0.1:${uiPort}`;
  const details = page.locator('iframe').last().contentFrame().locator('main');
  const textsOf = async (locator) => (await locator.allInnerTexts()).map((text) => text.replace(/\s+/g, ' ').trim());
  return {
    world,
    page,
    base,
    details,
    openTab: (name) => page.getByRole('tab', { name }).click(),
    open: (id) => page.goto(`${base}/namespaces/default/workflows/${encodeURIComponent(id)}`),
    /** Current details are read when the page loads, so it is loaded until they pass the check. */
    expectDetails: (check) =>
      eventually(async () => {
        await page.reload();
        await details.locator('table').first().waitFor({ timeout: 10_000 });
        const [text] = await textsOf(details);
        check(text, await textsOf(details.locator('tbody tr')));
      }),
    /** The list lags behind the workflows. */
    expectListed: (query, ids) =>
      eventually(async () => {
        await page.goto(`${base}/namespaces/default/workflows?query=${encodeURIComponent(query)}`);
        const links = page.getByRole('table').getByRole('link', { name: /^holdfast\// });
        await links.first().waitFor({ timeout: 10_000 });
        expect((await textsOf(links)).sort()).toEqual(ids);
      }),
  };
}

test("the CLI's link shows what an apply waits for, and the UI's Cancel undoes it", async ({ newWorld }) => {
  const ui = await openUi(newWorld, {
    name: 'gpu-lab',
    simulator: rooms(4, 2, 0),
    profile: { firstRetryMs: 1000, longestRetryMs: 2000 },
  });
  const { world, page } = ui;
  const { 'aws_instance.node': gpu } = gpus({}, { timeouts: { create: '10m' }, depends_on: ['aws_subnet.main'] });
  const resources = { ...NETWORK, 'aws_instance.gpu': gpu, 'aws_eip.head': { instance: '${aws_instance.gpu[0].id}' } };
  const cli = world.cli(['apply', world.file(world.document(resources)), '--yes'], { HOLDFAST_UI_URL: ui.base });
  const [, link] = await cli.prints(/In the web UI: (\S+)\n/);

  await page.goto(link);
  await ui.expectDetails((text, rows) => {
    const { vpcs, subnets, instances } = world.sim.inventory();
    const anyInstance = instances.map(({ id }) => id).join('|');
    expect(rows).toEqual([
      expect.stringMatching(
        `^aws_instance.gpu (${anyInstance}) and 5 more creating, 6 of 10, no capacity, \\d+m.* left$`,
      ),
      `aws_vpc.main ${vpcs[0].id} done`,
      `aws_subnet.main ${subnets[0].id} done`,
      'aws_eip.head pending',
    ]);
    expect(text).toContain('InsufficientInstanceCapacity: We currently do not have');
    expect(text).toContain('option 2, p4d.24xlarge in us-east-1b: gave 2, then no capacity');
  });
  const clip = { x: 215, y: 110, width: 1285, height: 750 };
  if (process.env.SCREENSHOT) await page.screenshot({ path: process.env.SCREENSHOT, clip });

  await ui.open('holdfast/gpu-lab/resource/aws_instance.gpu');
  await page.getByRole('button', { name: 'launch 10 × p4d.24xlarge in us-east-1a' }).waitFor();
  await page.getByRole('button', { name: 'no capacity, next try in' }).first().waitFor();

  await page.goto(link);
  await page.getByRole('button', { name: 'Request Cancellation' }).click();
  await page.getByRole('dialog').getByRole('button', { name: 'Confirm' }).click();
  expect((await cli.done).code).toBe(1);
  expect(world.sim.leftovers()).toEqual([]);

  // The link still leads to this operation once the stack has run another.
  await world.converge(world.stack(NETWORK));
  await page.goto(link);
  await ui.expectDetails((text) => expect(text).toContain('The apply was cancelled: 0 kept, 8 removed, 4 never made'));
});

test("a failure is found by its attributes and shows its account, with users' text as text", async ({ newWorld }) => {
  const ui = await openUi(newWorld, { name: 'a--b__c__' });
  const { world, page } = ui;
  const key = '*a* _b_ [c](d) <i>e</i> f|g `h` 1/2';
  const message = '**a** ![b](/c) http://d.invalid <br> &amp; "e" -- (c) ... $f$ \\ \\| | ``g` ~~h~~\\';
  await world.holdfast
    .apply(world.stack(NETWORK, { name: 'bystander', region: 'eu-west-1', resources: {} }))
    .then((operation) => operation.result());
  world.sim.inject({ action: 'RunInstances', kind: 'refuse', code: 'InvalidParameterValue', message });
  world.sim.inject({ action: 'DeleteSubnet', kind: 'refuse', code: 'UnauthorizedOperation', times: 'always' });
  await world.apply(world.stack(cluster({ for_each: [key] })));
  const [stack, operation] = [`holdfast/${world.name}`, `holdfast/${world.name}/operation`];

  await ui.expectListed('HoldfastNeedsAttention = true', [stack, operation]);
  await ui.expectListed('HoldfastRegion = "eu-west-1"', ['holdfast/bystander', 'holdfast/bystander/operation']);
  await ui.expectListed('HoldfastStatus = "ready"', ['holdfast/bystander']);
  await ui.expectListed(`HoldfastStack = "${world.name}" AND ExecutionStatus = "Failed"`, [operation]);

  await page.getByRole('link', { name: operation }).click();
  await ui.openTab('User Metadata');
  await page.waitForURL(/user-metadata/);
  await ui.expectDetails((text, rows) => {
    expect(text).toContain('The apply needs attention');
    expect(rows).toContainEqual(
      expect.stringMatching(`^aws_subnet.main ${world.sim.inventory().subnets[0].id} .*Unauthorized`),
    );
    expect(rows).toContain(`aws_instance.node["${key}"] never made: InvalidParameterValue: ${message}`);
  });
  expect(await ui.details.locator('a, img, em, i, br, del, sup').count()).toBe(0);
  expect(await page.locator('iframe').first().contentFrame().locator('main').innerText()).toContain(
    `apply ${world.name}`,
  );
});

test("under dev, an operation's encrypted result and a stack's queries are readable", async () => {
  const stack = 'name: lab\nregion: us-east-1\nresources: { aws_vpc.main: { cidr_block: 10.0.0.0/16 } }';
  const folder = folderWith({ 'lab.yaml': stack });
  const dev = await startDev(folder);
  expect(await dev.cli(['apply', `${folder}/lab.yaml`, '--yes']).done).toMatchObject({ code: 0 });
  const page = await browser.newPage({ viewport: { width: 1500, height: 860 } });
  const shown = (text) =>
    expect
      .poll(() => page.locator('.cm-content').allInnerTexts(), { timeout: 60_000 })
      .toContainEqual(expect.stringMatching(text));

  await page.goto(`${dev.ui}/namespaces/default/workflows/${encodeURIComponent('holdfast/lab/operation')}`);
  await shown(/"outcome": "succeeded"/);

  await page.goto(`${dev.ui}/namespaces/default/workflows/${encodeURIComponent('holdfast/lab')}`);
  await page.getByRole('tab', { name: 'Queries' }).click();
  await page
    .getByRole('button')
    .filter({ has: page.getByTestId('query-select') })
    .click();
  await page.getByRole('option', { name: 'request' }).click();
  await page.getByRole('button', { name: /Run Query/i }).click();
  await shown(/"state": "finished"/);
});
