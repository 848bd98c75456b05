// One running provider.
import { type ChildProcess, spawn } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { Client, credentials, status } from '@grpc/grpc-js';
import { ProblemError } from '../../errors.js';
import { type CallName, methodOf, type Protocol, type Reply } from './protocol.js';

/** Without these a provider prints that it is a plugin, and exits. */
const HANDSHAKE = {
  TF_PLUGIN_MAGIC_COOKIE: 'd602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2',
  PLUGIN_PROTOCOL_VERSIONS: '5,6',
};

/** A provider logs every request unless it is told not to, which costs more than the requests do. */
const QUIET = Object.fromEntries(
  ['SDK', 'SDK_PROTO', 'SDK_FRAMEWORK', 'SDK_HELPER_SCHEMA', 'SDK_MUX'].map((part) => [`TF_LOG_${part}`, 'off']),
);

/**
 * A provider does not notice that its parent has died, and would go on making things. So a shell watches a pipe that
 * only this process holds, and when that closes, for whatever reason, it kills them both.
 */
const WATCHDOG = 'exec 3<&0; (read _ <&3; rm -rf "$HOME"; kill -9 0) >/dev/null 2>&1 & exec "$0" </dev/null 3<&-';

const HEALTH_CHECK = '/grpc.health.v1.Health/Check';

/** A provider that is busy still answers a health check. One that misses this many in a row hangs. */
const MISSES_UNTIL_HUNG = 3;

export interface Launch {
  /** As messages call it. */
  name: string;
  program: string;
  /** All that it gets, besides a home of its own. */
  environment: Record<string, string>;
  /** How long it has to start, and to answer a health check. */
  patienceMs: number;
}

export class PluginProcess {
  hasEnded = false;
  private inFlight = 0;

  private constructor(
    private readonly launch: Launch,
    private readonly child: ChildProcess,
    private readonly client: Client,
    private readonly protocol: Protocol,
  ) {
    child.once('exit', () => this.end());
    void this.watchHealth();
  }

  static async start(launch: Launch): Promise<PluginProcess> {
    const home = mkdtempSync(join(tmpdir(), 'holdfast-provider-'));
    const env = { ...launch.environment, ...HANDSHAKE, ...QUIET, PATH: '/usr/bin:/bin', HOME: home, TMPDIR: home };
    // What it writes to stderr can quote any request, and so is not kept.
    const child = spawn('/bin/sh', ['-c', WATCHDOG, launch.program], {
      cwd: home,
      env,
      detached: true,
      stdio: ['pipe', 'pipe', 'ignore'],
    });
    child.once('close', () => rmSync(home, { recursive: true, force: true }));
    try {
      const [, protocol, network, address] = (await firstLine(child, launch.patienceMs)).split('|');
      if (network !== 'unix' || (protocol !== '5' && protocol !== '6')) throw new Error('it speaks another protocol');
      const unlimited = { 'grpc.max_receive_message_length': -1, 'grpc.enable_http_proxy': 0 };
      const client = new Client(`unix:${address}`, credentials.createInsecure(), unlimited);
      return new PluginProcess(launch, child, client, protocol === '5' ? 5 : 6);
    } catch (error) {
      child.stdin?.destroy();
      const reason = error instanceof Error ? error.message : String(error);
      throw new ProblemError('passing', 'ProviderDidNotStart', `${launch.name} did not start: ${reason}`);
    }
  }

  /** @throws ProblemError, as `unknown` unless the provider lacks the call */
  call(name: CallName, request: object): Promise<Reply> {
    const { path, encode, decode } = methodOf(this.protocol, name);
    this.inFlight++;
    return new Promise<Reply>((resolve, reject) => {
      if (this.hasEnded) return reject(new ProblemError('passing', 'ProviderEnded', `${this.launch.name} has ended`));
      this.client.makeUnaryRequest(path, encode, decode, request, (error, reply) => {
        if (reply) return resolve(reply);
        if (error?.code === status.UNIMPLEMENTED)
          return reject(new ProblemError('invalid', 'NotImplemented', `${this.launch.name} has no call ${path}`));
        this.end();
        reject(new ProblemError('unknown', 'ProviderCrashed', `${this.launch.name} ended before it had answered`));
      });
    }).finally(() => this.inFlight--);
  }

  /** Fails the calls in flight. */
  end(): void {
    if (this.hasEnded) return;
    this.hasEnded = true;
    this.child.stdin?.destroy();
    this.client.close();
  }

  private async watchHealth(): Promise<void> {
    const { patienceMs } = this.launch;
    for (let misses = 0; !this.hasEnded; ) {
      await new Promise((resolve) => setTimeout(resolve, patienceMs / 4).unref());
      if (this.hasEnded) return;
      misses = this.inFlight === 0 || (await this.answersWithin(patienceMs / 4)) ? 0 : misses + 1;
      if (misses === MISSES_UNTIL_HUNG) this.end();
    }
  }

  private answersWithin(ms: number): Promise<boolean> {
    const same = (bytes: Buffer): Buffer => bytes;
    return new Promise((resolve) =>
      this.client.makeUnaryRequest(HEALTH_CHECK, same, same, Buffer.of(), { deadline: Date.now() + ms }, (error) =>
        resolve(error?.code !== status.DEADLINE_EXCEEDED),
      ),
    );
  }
}

function firstLine(child: ChildProcess, limitMs: number): Promise<string> {
  return new Promise((resolve, reject) => {
    setTimeout(() => reject(new Error('it did not answer in time')), limitMs).unref();
    child.once('error', reject).once('exit', (code, signal) => reject(new Error(`it ended with ${signal ?? code}`)));
    if (child.stdout) createInterface({ input: child.stdout }).once('line', resolve);
  });
}
