// Installs the dependencies unless they are already there, so that `npm start` and `npm test` work on a fresh clone.
import { execSync } from 'node:child_process';
import { statSync } from 'node:fs';

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (changedAt('node_modules/.package-lock.json') < changedAt('package-lock.json')) {
  // Without --ignore-scripts, `prepare` would build, and so would the caller again.
  execSync('npm ci --ignore-scripts --include=dev --no-audit --no-fund --no-update-notifier', { stdio: 'inherit' });
}
