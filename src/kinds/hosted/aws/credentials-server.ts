// Hands credentials to providers as a container's agent would. So none is in an environment, and each is renewed in time.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AwsCredentialIdentity } from '@smithy/types';

/** Credentials that do not expire can still be replaced on the worker's disk. */
const ASK_AGAIN_MS = 20 * 60_000;

type Source = () => Promise<AwsCredentialIdentity>;

export class CredentialsServer {
  private readonly tokens = new Map<string, string>();
  private readonly sources = new Map<string, Source>();
  private listening?: Promise<Server>;

  /** Gives the environment in which a provider gets these credentials, and no others. */
  async offer(name: string, source: Source): Promise<Record<string, string>> {
    this.listening ??= this.listen();
    const address = (await this.listening).address();
    const token = this.tokens.get(name) ?? randomUUID();
    this.tokens.set(name, token);
    this.sources.set(token, source);
    return {
      AWS_CONTAINER_CREDENTIALS_FULL_URI: `http://127.0.0.1:${typeof address === 'object' && address?.port}/`,
      AWS_CONTAINER_AUTHORIZATION_TOKEN: token,
    };
  }

  close(): void {
    void this.listening?.then((server) => server.close().closeAllConnections());
  }

  private async listen(): Promise<Server> {
    const server = createServer(async ({ headers }, response) => {
      const credentials = await this.sources
        .get(headers.authorization ?? '')?.()
        .catch(() => undefined);
      if (!credentials) return response.writeHead(403).end();
      return response.writeHead(200, { 'content-type': 'application/json' }).end(
        JSON.stringify({
          AccessKeyId: credentials.accessKeyId,
          SecretAccessKey: credentials.secretAccessKey,
          Token: credentials.sessionToken,
          Expiration: credentials.expiration ?? new Date(Date.now() + ASK_AGAIN_MS),
        }),
      );
    });
    await once(server.listen(0, '127.0.0.1').unref(), 'listening');
    return server;
  }
}
