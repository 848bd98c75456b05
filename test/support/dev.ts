import { onTestFinished } from 'vitest';
import { findTemporalCli } from '../../src/dev/temporal-cli.js';
import { runCli } from './processes.js';

/** Starts `dev`, on free ports unless told otherwise, with its key and its notes under `state`. */
export async function startDev(state, args = ['--simulate'], { env, cwd } = {}) {
  const settings = { XDG_STATE_HOME: state, HOLDFAST_TEMPORAL_CLI: await findTemporalCli(), ...env };
  const dev = runCli(['dev', '--port', '0', '--ui-port', '0', ...args], settings, { cwd });
  const stop = () => {
    dev.kill('SIGINT');
    return dev.done;
  };
  onTestFinished(stop, 60_000);
  const [, keyId, ui, codec, address] = await dev.prints(
    /Key +"(.+?)"[\s\S]*Web UI +(\S+)\s+Codec +(\S+),[\s\S]*TEMPORAL_ADDRESS=([\d.]+:\d+)/,
  );
  const client = { XDG_STATE_HOME: state, TEMPORAL_ADDRESS: address };
  const cli = (command, more) => runCli(command, { ...client, ...more });
  return { keyId, ui, codec, address, stop, cli };
}
