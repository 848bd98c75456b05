import { join } from 'node:path';
import { installPeer } from '../peers/install.js';

const VERSIONS = { aws: '6.46.0', random: '3.9.0', tls: '4.3.0', null: '3.3.0', time: '0.14.0', cloudinit: '2.4.0' };

export const PROVIDERS = Object.keys(VERSIONS);

/** Installs Terraform's providers once, and gives their plugin directory. */
export async function installProviders() {
  const packages = Object.entries(VERSIONS).map(([name, version]) => `terraform-provider-${name}=${version}`);
  const proof = 'plugins/registry.terraform.io/hashicorp/cloudinit';
  return join(await installPeer('providers', packages, proof), 'plugins');
}
