// What was written from the docs and examples of release 0.1.0 has to go on working.
import { basename } from 'node:path';
import { expect, test } from 'vitest';
import { loadStack } from '../../src/index.js';
import { parseYaml } from '../../src/language/yaml.js';
import { samplesIn } from '../support/docs.js';
import { releasedFiles } from '../support/release.js';
import { typeErrorsIn } from '../support/typescript.js';

test("its TypeScript samples and its example program compile against today's package", async () => {
  const samples = samplesIn(await releasedFiles(/^(README|docs\/.*)\.md$/), 'ts');
  const program = await releasedFiles(/^examples\/own-workflow\/.*\.ts$/);
  expect([samples.length, program.length]).toEqual([7, 3]);

  const modules = [
    ...samples.map(({ place, text }) => [place, text]),
    ...program.map(({ path, text }) => [basename(path, '.ts'), text]),
  ];
  expect(typeErrorsIn(Object.fromEntries(modules))).toBe('');
});

test('its example stacks are still valid', async () => {
  const examples = await releasedFiles(/^examples\/.*\.yaml$/);
  expect(examples).toHaveLength(8);

  for (const { path, text } of examples) expect(() => loadStack(parseYaml(text, path).value), path).not.toThrow();
});
