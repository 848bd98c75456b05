import { EC2Client } from '@aws-sdk/client-ec2';
import { GetCallerIdentityCommand, STSClient } from '@aws-sdk/client-sts';
import { defaultProvider } from '@aws-sdk/credential-provider-node';
import type { AwsCredentialIdentity, AwsCredentialIdentityProvider } from '@smithy/types';
import { type AllowLists, accountRefusal, regionRefusal, throwIfRefused } from './allow-lists.js';
import { classify, needsNewCredentials, ProblemError } from './errors.js';
import { Pacer } from './pacer.js';

/** What is left unset is found as the AWS SDK finds it. */
export interface AwsOptions extends AllowLists {
  endpoint?: string;
  credentials?: AwsCredentialIdentity | AwsCredentialIdentityProvider;
}

interface Caller {
  account: string;
  arn?: string;
}

/** Clients on one set of credentials, and the account that those belong to. */
interface Session {
  ec2: EC2Client;
  sts: STSClient;
  identity?: { accessKeyId: string; caller: Promise<Caller> };
}

/** The worker's way into one region. */
export class RegionConnection {
  readonly pacer = new Pacer();
  private session?: Session;

  constructor(
    private readonly region: string,
    private readonly options: AwsOptions,
  ) {}

  /** Every call to EC2 begins here, so this is where the allow-lists hold. */
  async open(timeoutMs: number): Promise<Caller & { client: EC2Client }> {
    throwIfRefused(regionRefusal(this.options, this.region));
    const opened = await this.identify(timeoutMs);
    const refusal = accountRefusal(this.options, opened.account);
    // The credentials may be put right on disk.
    if (refusal) this.session = undefined;
    throwIfRefused(refusal);
    return opened;
  }

  /** Asks STS once for each access key, so a worker whose credentials change cannot go on under the old account. */
  private async identify(timeoutMs: number): Promise<Caller & { client: EC2Client }> {
    this.session ??= this.newSession();
    const session = this.session;
    try {
      const { accessKeyId } = await session.ec2.config.credentials();
      if (session.identity?.accessKeyId !== accessKeyId) {
        session.identity = { accessKeyId, caller: callerOf(session.sts, timeoutMs) };
      }
      return { client: session.ec2, ...(await session.identity.caller) };
    } catch (error) {
      session.identity = undefined;
      throw this.noticed(classify(error));
    }
  }

  /** Credentials that have expired are often replaced on disk, so the next call reads them afresh. */
  noticed(error: ProblemError): ProblemError {
    if (needsNewCredentials(error.problem)) this.session = undefined;
    return error;
  }

  private newSession(): Session {
    const { region } = this;
    const { endpoint, credentials = defaultProvider({ ignoreCache: true, clientConfig: { region } }) } = this.options;
    // The SDK's own retries would repeat a create out of sight of the workflow.
    const config = { region, endpoint, credentials, maxAttempts: 1 };
    return { ec2: new EC2Client(config), sts: new STSClient(config) };
  }
}

async function callerOf(sts: STSClient, timeoutMs: number): Promise<Caller> {
  const { Account, Arn } = await sts.send(new GetCallerIdentityCommand({}), {
    abortSignal: AbortSignal.timeout(timeoutMs),
  });
  if (!Account) throw new Error('STS named no account');
  return { account: Account, arn: Arn };
}

export function wrongAccount(worker: string, stack: string): ProblemError {
  const message = `the stack is in account ${stack}, and this worker's credentials are for ${worker}`;
  return new ProblemError('identity', 'WrongAccount', message);
}

export class Connections {
  private readonly regions = new Map<string, RegionConnection>();

  constructor(private readonly options: AwsOptions) {}

  to(region: string): RegionConnection {
    const connection = this.regions.get(region) ?? new RegionConnection(region, this.options);
    this.regions.set(region, connection);
    return connection;
  }
}
