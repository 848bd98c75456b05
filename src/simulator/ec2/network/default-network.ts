import type { Region } from '../core/region.js';
import { Cidr } from './cidr.js';
import { addSubnet } from './subnets.js';
import { addVpc } from './vpcs.js';

const EVERYWHERE = '0.0.0.0/0';

/** The default VPC, with a route to the internet and a public subnet in each zone. It is the region's first VPC. */
export function addDefaultNetwork(region: Region): void {
  const vpc = addVpc(region, region.vpcs.implicitIdentity(), new Cidr('172.31.0.0/16'));
  region.zones.forEach((zone, index) => {
    addSubnet(region, region.subnets.implicitIdentity(), vpc, new Cidr(`172.31.${index * 16}.0/20`), zone);
  });
  const gateway = region.internetGateways.add({ ...region.internetGateways.implicitIdentity(), attachment: { vpc } });
  const [mainTable] = region.routeTables.all();
  mainTable?.routes.set(EVERYWHERE, { destination: EVERYWHERE, implicit: true, target: { gatewayId: gateway.id } });
}
