import { randomUUID } from 'node:crypto';
import { Ec2Error } from './errors.js';
import type { RawParams } from './params.js';
import { type XmlFields, xmlDocument } from './xml.js';

export const DEFAULT_ACCOUNT = '123456789012';

/** The one STS action. Every other action is EC2's. */
export const IDENTITY_ACTION = 'GetCallerIdentity';

export interface Query {
  action: string;
  account: string;
  region: string;
  params: RawParams;
}

export interface Reply {
  status: number;
  body: string;
}

/** The account and region come from the SigV4 credential scope. The signature itself is not checked. */
export function parseQuery(form: string, authorization = ''): Query | undefined {
  const [, accessKey, region] = /Credential=([^/]+)\/\d{8}\/([^/]+)\//.exec(authorization) ?? [];
  if (accessKey === undefined || region === undefined) return undefined;
  const params = Object.fromEntries(new URLSearchParams(form));
  const account = /^account-(\d{12})$/.exec(accessKey)?.[1] ?? DEFAULT_ACCOUNT;
  return { action: params.Action ?? '', account, region, params };
}

export function encodeReply(action: string, outcome: XmlFields | Ec2Error): Reply {
  if (outcome instanceof Ec2Error) return { status: outcome.status, body: errorDocument(action, outcome) };
  return { status: 200, body: resultDocument(action, outcome) };
}

function resultDocument(action: string, result: XmlFields): string {
  const root = `${action}Response`;
  if (action === IDENTITY_ACTION) {
    const fields = { GetCallerIdentityResult: result, ResponseMetadata: { RequestId: randomUUID() } };
    return xmlDocument(root, fields, 'https://sts.amazonaws.com/doc/2011-06-15/');
  }
  return xmlDocument(root, { requestId: randomUUID(), ...result }, 'http://ec2.amazonaws.com/doc/2016-11-15/');
}

function errorDocument(action: string, { code, message }: Ec2Error): string {
  const error = { Error: { Code: code, Message: message } };
  return action === IDENTITY_ACTION
    ? xmlDocument('ErrorResponse', { ...error, RequestId: randomUUID() })
    : xmlDocument('Response', { Errors: error, RequestID: randomUUID() });
}
