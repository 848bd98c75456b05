import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './docs.js';

/** Runs the compiler in a folder, and gives its complaints. */
export function tsc(cwd, ...args) {
  const compiler = join(ROOT, 'node_modules/.bin/tsc');
  const { status, stdout, stderr } = spawnSync(compiler, ['--pretty', 'false', ...args], { cwd, encoding: 'utf8' });
  return status === 0 ? '' : `${stdout}${stderr}` || 'tsc failed';
}

/** Type-checks modules, given by name. They are put inside the package, where `holdfast` means the last build. */
export function typeErrorsIn(modules) {
  mkdirSync(join(ROOT, '.cache'), { recursive: true });
  const folder = mkdtempSync(join(ROOT, '.cache', 'samples-'));
  try {
    for (const [name, text] of Object.entries(modules))
      writeFileSync(join(folder, `${name.replace(/[^\w-]/g, '_')}.ts`), text);
    const config = {
      extends: '../../tsconfig.json',
      compilerOptions: { noEmit: true, rootDir: '.' },
      include: ['*.ts'],
    };
    writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify(config));
    return tsc(folder);
  } finally {
    rmSync(folder, { recursive: true });
  }
}
