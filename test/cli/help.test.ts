// The commands are read from `holdfast --help`, so a new one is covered as soon as it exists.
import { expect, test } from 'vitest';
import { samples } from '../support/docs.js';
import { runCli } from '../support/processes.js';

const helpOf = async (...command) => (await runCli([...command, '--help']).done).stdout;

const COMMANDS = [...(await helpOf()).split('Commands:')[1].matchAll(/^ {2}([a-z][\w-]*)/gm)]
  .map(([, name]) => name)
  .filter((name) => name !== 'help');
const HELP = Object.fromEntries(await Promise.all(COMMANDS.map(async (name) => [name, await helpOf(name)])));

/** Holds what follows `holdfast` on a command line against that command's help. */
function expectUsable(line) {
  const [name, ...words] = line.replace(/\s(#|>|\||&|2>).*/, '').match(/(?:"[^"]*"|'[^']*'|\S)+/g);
  expect(COMMANDS, line).toContain(name);
  const help = HELP[name];
  const given = [];
  while (words.length > 0) {
    const word = words.shift();
    if (!word.startsWith('-')) {
      given.push(word);
      continue;
    }
    const option = new RegExp(`^ {2}(?:-\\w, )?${word.split('=')[0]}(?:, --[\\w-]+)?(?![\\w-])( <)?`, 'm').exec(help);
    expect(option, `${word} in "${line}"`).not.toBeNull();
    if (option[1] && !word.includes('=')) expect(words.shift(), `the value of ${word} in "${line}"`).toBeDefined();
  }
  const taken =
    help
      .split('\n')[0]
      .replace('[options]', '')
      .match(/[<[]\S+/g) ?? [];
  expect(given.length, line).toBeGreaterThanOrEqual(taken.filter((usage) => usage.startsWith('<')).length);
  expect(given.length, line).toBeLessThanOrEqual(taken.join().includes('...') ? Infinity : taken.length);
}

test('the list of commands is read', () => {
  expect(COMMANDS).toEqual(expect.arrayContaining(['dev', 'apply', 'simulate']));
});

test.for(COMMANDS)('the help of %s has an example, with flags and arguments that it takes', (name) => {
  const [, example] = /^Examples?:\n {2}holdfast (.*)/m.exec(HELP[name]) ?? [];
  expect(example?.split(' ')[0]).toBe(name);
  expectUsable(example);
});

test("the docs' shell samples use commands and flags that exist", () => {
  const lines = samples('sh', 'bash').flatMap(({ text }) =>
    [...text.replaceAll('\\\n', '').matchAll(/^(?:\w+=\S+ +)*(?:npx )?holdfast ([a-z].*)/gm)].map(([, line]) => line),
  );
  expect(lines).not.toEqual([]);
  for (const line of lines) expectUsable(line);
});
