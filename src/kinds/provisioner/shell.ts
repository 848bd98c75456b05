// An SSH connection to one host, on which commands are run.
import { setTimeout as sleep } from 'node:timers/promises';
import ssh2, { type Client, type ClientChannel } from 'ssh2';
import type { Profile } from '../../model/profile.js';
import { type Exit, Failed, Lost, messageOf } from './endings.js';
import { type Login, loginsOf } from './login.js';
import type { Output } from './output.js';
import type { Connection, Credentials } from './schema.js';

const DEFAULT_TIMEOUT_MS = 5 * 60_000;
const LONGEST_TRY_MS = 30_000;
const LONGEST_PAUSE_MS = 5000;
/** A host that is silent for two minutes is lost. */
const KEEPALIVE = { keepaliveInterval: 5000, keepaliveCountMax: 24 };

/** Tries until the connection's timeout, whatever the error: a new host can refuse a key that it has yet to be given. */
export async function connect(
  connection: Connection,
  credentials: Credentials,
  { firstRetryMs }: Profile,
  stop: AbortSignal,
): Promise<Shell> {
  const { host, bastion } = loginsOf(connection, credentials);
  const until = Date.now() + (connection.timeout ?? DEFAULT_TIMEOUT_MS);
  for (let tries = 0; ; tries++) {
    stop.throwIfAborted();
    const shell = new Shell(stop);
    // A last try that the timeout cut short would hide why the others failed.
    const limit = setTimeout(() => shell.close(), Math.min(LONGEST_TRY_MS, Math.max(until - Date.now(), 2000)));
    try {
      return await shell.open(host, bastion);
    } catch (error) {
      shell.close();
      stop.throwIfAborted();
      const where = `${host.username}@${host.host}:${host.port}${bastion ? ` through ${bastion.host}` : ''}`;
      if (Date.now() >= until) throw new Failed(`it could not log in to ${where} in time: ${messageOf(error)}`);
    } finally {
      clearTimeout(limit);
    }
    const pauseMs = Math.min(firstRetryMs * 2 ** tries, LONGEST_PAUSE_MS, until - Date.now());
    await sleep(Math.max(0, pauseMs), undefined, { signal: stop });
  }
}

export class Shell {
  private readonly clients: Client[] = [];
  private readonly ended = new AbortController();

  constructor(private readonly stop: AbortSignal) {
    stop.addEventListener('abort', () => this.close(), { signal: this.ended.signal });
  }

  async open(host: Login, bastion: Login | undefined): Promise<this> {
    const gate = bastion && (await this.logIn(bastion));
    const sock =
      gate &&
      (await this.whileOpen<ClientChannel>((done, fail) => {
        gate.forwardOut('127.0.0.1', 0, host.host, host.port, (error, channel) =>
          error ? fail(error) : done(channel),
        );
      }));
    await this.logIn({ ...host, sock });
    return this;
  }

  /**
   * @param input With none, the command gets a terminal, as `sudo` may ask for one.
   * @throws Lost
   */
  async run(command: string, output: Output, input?: Buffer): Promise<Exit> {
    this.stop.throwIfAborted();
    const client = this.clients.at(-1);
    if (!client || this.ended.signal.aborted) throw new Failed('the connection was lost');
    let exit: Exit | undefined;
    const options = input ? {} : { pty: { term: 'xterm', cols: 80, rows: 40, modes: { ECHO: 0 as const } } };
    const failure = await this.whileOpen<void>((done, fail) => {
      client.exec(command, options, (error, channel) => {
        if (error) return fail(error);
        output.follow(channel);
        output.follow(channel.stderr);
        channel.on('exit', (status: number | null, signal?: string) => {
          exit = status === null ? { signal: signal ?? 'a signal' } : { status };
        });
        channel.on('error', fail).on('close', () => done());
        channel.end(input ?? Buffer.alloc(0));
      });
    }).then(() => 'the host gave no exit status', messageOf);
    if (!exit) throw new Lost(failure);
    return exit;
  }

  close(reason: unknown = new Error('the connection was given up')): void {
    if (this.ended.signal.aborted) return;
    this.ended.abort(reason);
    for (const client of this.clients.toReversed()) client.end().destroy();
  }

  private logIn(login: Login): Promise<Client> {
    return this.whileOpen((done) => {
      const client = new ssh2.Client();
      this.clients.push(client);
      client
        .on('ready', () => done(client))
        .on('error', (error) => this.close(error))
        .on('close', () => this.close(new Error('the connection was lost')))
        .on('keyboard-interactive', (_name, _text, _language, prompts, answer) => {
          answer(prompts.map(() => login.password ?? ''));
        })
        .connect({ ...login, ...KEEPALIVE, readyTimeout: 0 });
      client.setNoDelay(true);
    });
  }

  /** A promise that the end of the connection rejects. */
  private whileOpen<T>(start: (done: (value: T) => void, fail: (error: unknown) => void) => void): Promise<T> {
    const { signal } = this.ended;
    const settled = new AbortController();
    return new Promise<T>((done, fail) => {
      signal.throwIfAborted();
      signal.addEventListener('abort', () => fail(signal.reason), { signal: settled.signal });
      start(done, fail);
    }).finally(() => settled.abort());
  }
}
