// Where Terraform's backends keep the state of a workspace.
import { posix } from 'node:path';

/** The settings of a backend that say where a state is. No other is ever sent. */
export const PLACE_SETTINGS = ['bucket', 'key', 'region', 'workspace_key_prefix', 'path', 'workspace_dir'];

export type PlaceSettings = Partial<Record<string, string>>;

export const DEFAULT_WORKSPACE = 'default';

/** A state holds every attribute of every resource, and so is far larger than its configuration. */
export const MOST_STATE_BYTES = 256 * 1024 * 1024;

/** Relative to the root module. */
export function localPath({ path, workspace_dir: folder }: PlaceSettings, workspace: string): string {
  return workspace === DEFAULT_WORKSPACE
    ? path || 'terraform.tfstate'
    : posix.join(folder || 'terraform.tfstate.d', workspace, 'terraform.tfstate');
}

export function s3Key({ key = '', workspace_key_prefix: prefix = 'env:' }: PlaceSettings, workspace: string): string {
  return workspace === DEFAULT_WORKSPACE ? key : posix.join(prefix, workspace, key);
}

export function s3Url({ bucket, key }: { bucket: string; key: string }): string {
  return `s3://${bucket}/${key}`;
}
