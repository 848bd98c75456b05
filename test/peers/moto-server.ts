import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { EC2 } from '@aws-sdk/client-ec2';
import { installPeer } from './install.js';

export type Moto = Awaited<ReturnType<typeof startMoto>>;

export type BotoCall = [service: string, method: string, args?: object, region?: string];

const CREDENTIALS = { accessKeyId: 'testing', secretAccessKey: 'testing' };
const BARE = { HOME: '/nonexistent', AWS_EC2_METADATA_DISABLED: 'true' };

const BOTO = `
import boto3, botocore, json, sys
def ask(service, method, arguments={}, region='us-east-1'):
    client = boto3.client(service, region)
    try:
        if client.can_paginate(method): return client.get_paginator(method).paginate(**arguments).build_full_result()
        return getattr(client, method)(**arguments)
    except botocore.exceptions.ClientError as error: return error.response
print(json.dumps([ask(*call) for call in json.loads(sys.argv[1])], default=str))
`;

/** Starts moto on a free port of loopback, with none of the developer's settings. */
export async function startMoto() {
  const prefix = await installPeer('moto', ['moto', 'flask', 'flask-cors'], 'bin/moto_server');
  const server = spawn(join(prefix, 'bin/moto_server'), ['--host', '127.0.0.1', '--port', '0'], {
    stdio: ['ignore', 'ignore', 'pipe'],
    env: BARE,
  });
  const closed = once(server, 'close');
  let log = '';
  const endpoint = await new Promise<string>((resolve, reject) => {
    server.stderr.setEncoding('utf8').on('data', function untilListening(text) {
      log += text;
      const address = /Running on (http:\/\/127\.0\.0\.1:\d+)\s/.exec(log)?.[1];
      if (!address) return;
      server.stderr.off('data', untilListening).resume();
      resolve(address);
    });
    closed.then(() => reject(new Error(`moto ended before it listened:\n${log}`)), reject);
  });
  const aws = { endpoint, credentials: CREDENTIALS };
  return {
    aws,
    ec2: new EC2({ ...aws, region: 'us-east-1', maxAttempts: 1 }),
    /** Asks any service, through the boto3 that moto comes with. A refusal gives `{ Error }`. */
    async ask(...calls: BotoCall[]): Promise<object[]> {
      const env = {
        ...BARE,
        AWS_ENDPOINT_URL: endpoint,
        AWS_ACCESS_KEY_ID: CREDENTIALS.accessKeyId,
        AWS_SECRET_ACCESS_KEY: CREDENTIALS.secretAccessKey,
      };
      const args = ['-c', BOTO, JSON.stringify(calls)];
      return JSON.parse(
        (await promisify(execFile)(join(prefix, 'bin/python'), args, { env, maxBuffer: 2 ** 26 })).stdout,
      );
    },
    /** Forgets everything that was made. */
    reset: () => fetch(`${endpoint}/moto-api/reset`, { method: 'POST' }),
    async stop() {
      server.kill();
      await closed;
    },
  };
}
