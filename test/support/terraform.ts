// Terraform folders for a world's stack.
import { loadTerraform } from '../../src/index.js';
import { folderWith } from './folders.js';
import { AMI } from './world.js';

/** Loads a root module with this `main.tf`, beside these other files. */
export function configuration({ name }, main, files = {}, options = {}) {
  return loadTerraform(folderWith({ 'main.tf': main, ...files }), { name, region: 'us-east-1', ...options });
}

export const disk = (name, lines = '') =>
  `resource "aws_ebs_volume" "${name}" {\navailability_zone = "us-east-1a"\nsize = 1\n${lines}\n}\n`;

export const server = (name, lines = '') =>
  `resource "aws_instance" "${name}" {\n${/^ami /m.test(lines) ? '' : `ami = "${AMI}"`}\ninstance_type = "t3.micro"\n${lines}\n}\n`;

export const call = (name, source, lines = '') => `module "${name}" {\nsource = "./${source}"\n${lines}\n}\n`;

export const moved = (from, to) => `moved {\nfrom = ${from}\nto = ${to}\n}\n`;

export const condition = (type, test, message = 'no') =>
  `${type} {\ncondition = ${test}\nerror_message = "${message}"\n}`;

/** The ID of each member, by its address. */
export async function idsByAddress(world) {
  return Object.fromEntries((await world.status()).inventory.map(({ address, id }) => [address, id]));
}
