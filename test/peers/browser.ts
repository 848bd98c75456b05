import { execFileSync } from 'node:child_process';
import { chromium } from 'playwright-core';

/** A browser that cannot be had fails its tests: it never skips them. */
export function launchChromium() {
  return chromium.launch({
    executablePath: process.env.CHROMIUM || execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim(),
    // Playwright switches off updates and background networking itself. This keeps the page to loopback too.
    args: ['--disable-gpu', '--disable-quic', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
  });
}
