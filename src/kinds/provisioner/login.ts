// From a connection's arguments to what the SSH client needs for the host, and for its bastion.
import ssh2, { type ConnectConfig, type ServerHostKeyAlgorithm } from 'ssh2';
import { Failed } from './endings.js';
import type { Connection, Credentials } from './schema.js';

export interface Login extends ConnectConfig {
  host: string;
  port: number;
}

/** Why no login could succeed with these, if none could. */
export function faultIn(credentials: Credentials): string | undefined {
  if (credentials.certificate || credentials.bastion_certificate) return 'an SSH certificate is not supported';
  return credentials.password || credentials.private_key
    ? undefined
    : 'its connection needs a password or a private_key, as a worker lends a stack no SSH agent';
}

/** What the bastion's arguments leave unset is as for the host. */
export function loginsOf(connection: Connection, credentials: Credentials): { host: Login; bastion?: Login } {
  const { host, user = 'root', bastion_host: bastionHost } = connection;
  const { password, private_key: key } = credentials;
  const port = connection.port || 22;
  if (host === '') throw new Failed('the host of its connection is empty');
  const login = { host: bare(host), port, username: user, ...proofs(password, key), ...trust(connection.host_key) };
  if (bastionHost === undefined) return { host: login };
  const bastion = {
    host: bare(bastionHost),
    port: connection.bastion_port || port,
    username: connection.bastion_user ?? user,
    ...proofs(credentials.bastion_password ?? password, credentials.bastion_private_key ?? key),
    ...trust(connection.bastion_host_key),
  };
  return { host: login, bastion };
}

/** An IPv6 address may be in brackets. */
function bare(host: string): string {
  return host.replace(/^\[(.*)\]$/, '$1');
}

function proofs(password: string | undefined, privateKey: string | undefined): ConnectConfig {
  const parsed = privateKey === undefined ? undefined : ssh2.utils.parseKey(privateKey);
  // The parser's own message could quote the key.
  if (parsed instanceof Error || parsed?.isPrivateKey() === false)
    throw new Failed('its private key cannot be read: give the text of a key that has no passphrase');
  return { password, privateKey, tryKeyboard: password !== undefined };
}

const ALGORITHMS: ServerHostKeyAlgorithm[][] = [
  ['ssh-ed25519'],
  ['ecdsa-sha2-nistp256'],
  ['ecdsa-sha2-nistp384'],
  ['ecdsa-sha2-nistp521'],
  ['rsa-sha2-512', 'rsa-sha2-256', 'ssh-rsa'],
];

/** As in Terraform, any host is trusted unless its key is given. */
function trust(hostKey: string | undefined): ConnectConfig {
  if (hostKey === undefined) return {};
  const parsed = ssh2.utils.parseKey(hostKey.trim());
  if (parsed instanceof Error)
    throw new Failed('its host key cannot be read: give a public key, as ssh-keygen writes it');
  // A host has a key of each type, and shows the one that is asked for.
  const serverHostKey = ALGORITHMS.find((names) => names.at(-1) === parsed.type);
  return { algorithms: { serverHostKey }, hostVerifier: (shown: Buffer) => shown.equals(parsed.getPublicSSH()) };
}
