import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../../', import.meta.url));

/** The text of each file under a folder of the repository whose name matches, by its path. */
export function filesIn(folder, pattern) {
  return readdirSync(join(ROOT, folder), { recursive: true })
    .filter((name) => pattern.test(name))
    .map((name) => ({ path: join(folder, name), text: readFileSync(join(ROOT, folder, name), 'utf8') }));
}

/** The fenced blocks of the README and the docs whose fence names exactly one of these languages. */
export function samples(...languages) {
  const readme = { path: 'README.md', text: readFileSync(join(ROOT, 'README.md'), 'utf8') };
  return samplesIn([readme, ...filesIn('docs', /\.md$/)], ...languages);
}

export function samplesIn(pages, ...languages) {
  return pages.flatMap(({ path, text }) =>
    [...text.matchAll(/^( *)```(.*)\r?\n([\s\S]*?)^\1```/gm)]
      .filter(([, , language]) => languages.includes(language.trim()))
      .map(({ 1: indent, 3: body, index }) => ({
        place: `${path}:${text.slice(0, index).split('\n').length}`,
        text: body.replace(new RegExp(`^${indent}`, 'gm'), ''),
      })),
  );
}
