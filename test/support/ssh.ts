// An SSH server on the loopback interface, whose commands run in a folder of its own.
import { spawn } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import ssh2 from 'ssh2';
import { onTestFinished } from 'vitest';
import { folderWith } from './folders.js';

export const PASSWORD = 'hush-password';

export function keyPair() {
  const pem = generateKeyPairSync('ec', { namedCurve: 'prime256v1' }).privateKey.export({
    type: 'sec1',
    format: 'pem',
  });
  const parsed = ssh2.utils.parseKey(pem);
  return { pem, parsed, public: `${parsed.type} ${parsed.getPublicSSH().toString('base64')}` };
}

/** @param options `key` may log in, besides the password. A bastion forwards to the port `leadsTo` alone. */
export async function startHost({ key, leadsTo } = {}) {
  const home = folderWith({}, 'home');
  const [hostKey, clients, children] = [keyPair(), new Set(), new Set()];
  const host = {
    home,
    hostKey: hostKey.public,
    /** How many more logins it refuses, as a host does that is still booting. */
    refusals: 0,
    users: [],
    forwards: 0,
    read: (file) => (existsSync(join(home, file)) ? readFileSync(join(home, file), 'utf8') : ''),
    lines: (file = 'log') => host.read(file).split('\n').slice(0, -1),
    hangUp: () => {
      for (const client of clients) client.end();
    },
    /** A block that logs in here, and keeps its scripts in the folder. */
    connection: (lines = `password = "${PASSWORD}"`) =>
      `connection {\nhost = "127.0.0.1"\nport = ${host.port}\nscript_path = "it's %RAND%.sh"\n${lines}\n}\n`,
  };

  const authenticate = (attempt) => {
    if (attempt.method === 'password' && attempt.password === PASSWORD) {
      if (host.refusals-- > 0) return attempt.reject();
    } else if (attempt.method !== 'publickey' || !key?.parsed.getPublicSSH().equals(attempt.key.data))
      return attempt.reject();
    if (attempt.method === 'password' || attempt.signature) host.users.push(attempt.username);
    attempt.accept();
  };
  const execute = (accept, _, { command }) => {
    const channel = accept();
    const child = spawn('/bin/sh', ['-c', command], { cwd: home, env: { PATH: process.env.PATH }, detached: true });
    children.add(child);
    channel.pipe(child.stdin).on('error', () => {});
    child.stdout.pipe(channel, { end: false });
    child.stderr.pipe(channel.stderr, { end: false });
    child.on('close', (status) => {
      children.delete(child);
      channel.exit(status ?? 1);
      channel.end();
    });
  };
  const forward = (accept, reject, { destPort }) => {
    if (destPort !== leadsTo) return reject();
    host.forwards++;
    const [channel, socket] = [accept(), connect(leadsTo, '127.0.0.1').setNoDelay(true)];
    channel.pipe(socket.on('error', () => channel.end())).pipe(channel);
    channel.on('close', () => socket.destroy());
  };
  const server = new ssh2.Server({ hostKeys: [hostKey.pem] }, (client) => {
    clients.add(client);
    client.setNoDelay(true);
    client
      .on('authentication', authenticate)
      .on('session', (accept) =>
        accept()
          .on('pty', (grant) => grant())
          .on('exec', execute),
      )
      .on('tcpip', forward)
      .on('error', () => {})
      .on('close', () => clients.delete(client));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  host.port = server.address().port;
  onTestFinished(() => {
    for (const { pid, exitCode } of children) if (exitCode === null) process.kill(-pid, 'SIGKILL');
    host.hangUp();
    server.close();
  });
  return host;
}
