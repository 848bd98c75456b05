import type { Region } from '../core/region.js';
import { Cidr } from './cidr.js';
import { addSubnet } from './subnets.js';
import { addVpc } from './vpcs.js';

/** The default VPC, with a public subnet in each zone. */
export function addDefaultNetwork(region: Region): void {
  const vpc = addVpc(region, region.vpcs.implicitIdentity(), new Cidr('172.31.0.0/16'));
  region.zones.forEach((zone, index) => {
    addSubnet(region, region.subnets.implicitIdentity(), vpc, new Cidr(`172.31.${index * 16}.0/20`), zone);
  });
}
