import { describe, expect, it, vi } from 'vitest';
import type { SimulatorOptions } from '../../src/simulator/index.js';
import { filter, outcome, present, simulate } from './harness.js';

const EVERYWHERE = '0.0.0.0/0';

/** A VPC with a subnet, an attached gateway and a route table. */
async function publicNetwork(options?: SimulatorOptions) {
  const harness = await simulate(options);
  const { sim, ec2 } = harness;
  const { VpcId, SubnetId } = await harness.createNetwork();
  const InternetGatewayId = present((await ec2.createInternetGateway({})).InternetGateway?.InternetGatewayId);
  await ec2.attachInternetGateway({ VpcId, InternetGatewayId });
  const RouteTableId = present((await ec2.createRouteTable({ VpcId })).RouteTable?.RouteTableId);
  const allocate = async () => present((await ec2.allocateAddress({})).AllocationId);
  const readTable = async () => (await ec2.describeRouteTables({ RouteTableIds: [RouteTableId] })).RouteTables?.[0];

  async function settledNat(AllocationId: string) {
    const id = present((await ec2.createNatGateway({ SubnetId, AllocationId })).NatGateway?.NatGatewayId);
    await sim.until(() => sim.inventory().natGateways.every(({ state }) => state !== 'pending'));
    return present((await ec2.describeNatGateways({ NatGatewayIds: [id] })).NatGateways?.[0]);
  }

  return { ...harness, VpcId, SubnetId, InternetGatewayId, RouteTableId, allocate, readTable, settledNat };
}

describe('VPCs and subnets', () => {
  it('clears host bits, settles, and changes one attribute at a time', async () => {
    const { sim, ec2 } = await simulate();
    const { Vpc } = await ec2.createVpc({ CidrBlock: '10.0.1.7/16' });
    expect(Vpc).toMatchObject({ State: 'pending', CidrBlock: '10.0.0.0/16' });
    await sim.until(() => sim.inventory().vpcs[0]?.state === 'available');
    const change = { VpcId: Vpc?.VpcId, EnableDnsHostnames: { Value: true } };
    const both = { ...change, EnableDnsSupport: { Value: true } };
    expect(await outcome(ec2.modifyVpcAttribute(both))).toBe('InvalidParameterCombination');
    await ec2.modifyVpcAttribute(change);
    expect(await ec2.describeVpcAttribute({ VpcId: Vpc?.VpcId, Attribute: 'enableDnsHostnames' })).toMatchObject(
      change,
    );
  });

  it.each([
    ['10.0.1.128/25', 'InvalidSubnet.Conflict'],
    ['10.1.0.0/24', 'InvalidSubnet.Range'],
    ['10.0.2.0/29', 'InvalidSubnet.Range'],
    ['10.0.2/24', 'InvalidParameterValue'],
  ])('refuses the subnet %s with %s', async (cidr, code) => {
    const { createNetwork, createSubnet } = await simulate();
    expect(await outcome(createSubnet((await createNetwork()).VpcId, cidr))).toBe(code);
  });

  it('counts the default VPC against the quota', async () => {
    const { createVpc } = await simulate({ quotas: { vpcs: 2 } });
    await createVpc();
    expect(await outcome(createVpc())).toBe('VpcLimitExceeded');
  });

  it('assigns no address from a reserved range, and refuses a reservation that overlaps it', async () => {
    const { ec2, createNetwork } = await simulate();
    const { SubnetId } = await createNetwork();
    const reserve = (Cidr: string) => ec2.createSubnetCidrReservation({ SubnetId, Cidr, ReservationType: 'prefix' });
    const { SubnetCidrReservation } = await reserve('10.0.1.0/28');
    expect(await outcome(reserve('10.0.1.0/27'))).toBe('InvalidParameterValue');
    expect((await ec2.createNetworkInterface({ SubnetId })).NetworkInterface?.PrivateIpAddress).toBe('10.0.1.16');
    expect((await ec2.getSubnetCidrReservations({ SubnetId })).SubnetIpv4CidrReservations).toEqual([
      SubnetCidrReservation,
    ]);
    await ec2.deleteSubnetCidrReservation({ SubnetCidrReservationId: SubnetCidrReservation?.SubnetCidrReservationId });
    expect(await outcome(reserve('10.0.1.0/27'))).toBe('ok');
  });
});

describe('gateways and routes', () => {
  it('must be taken down in order', async () => {
    const { sim, ec2, VpcId, SubnetId, InternetGatewayId, RouteTableId, runOne, terminate } = await publicNetwork();
    const { AssociationId } = await ec2.associateRouteTable({ RouteTableId, SubnetId });
    await ec2.modifySubnetAttribute({ SubnetId, MapPublicIpOnLaunch: { Value: true } });
    const instance = await runOne({ SubnetId });
    const steps = [
      () => ec2.deleteRouteTable({ RouteTableId }),
      () => ec2.detachInternetGateway({ InternetGatewayId, VpcId }),
      () => ec2.deleteInternetGateway({ InternetGatewayId }),
      () => ec2.deleteSubnet({ SubnetId }),
      () => ec2.deleteVpc({ VpcId }),
    ];
    for (const step of steps) expect(await outcome(step())).toBe('DependencyViolation');
    await terminate(instance);
    await ec2.disassociateRouteTable({ AssociationId });
    for (const step of steps) await step();
    expect(sim.leftovers()).toEqual([]);
  });

  it('refuses an identical repeat of an attachment, a route or an association', async () => {
    const { ec2, VpcId, SubnetId, InternetGatewayId, RouteTableId } = await publicNetwork();
    const route = { RouteTableId, DestinationCidrBlock: EVERYWHERE, GatewayId: InternetGatewayId };
    await ec2.createRoute(route);
    await ec2.associateRouteTable({ RouteTableId, SubnetId });
    expect(await outcome(ec2.attachInternetGateway({ VpcId, InternetGatewayId }))).toBe('Resource.AlreadyAssociated');
    expect(await outcome(ec2.createRoute(route))).toBe('RouteAlreadyExists');
    expect(await outcome(ec2.associateRouteTable({ RouteTableId, SubnetId }))).toBe('Resource.AlreadyAssociated');
  });

  it('moves a subnet to another table under a new association ID', async () => {
    const { sim, ec2, VpcId, SubnetId, RouteTableId } = await publicNetwork();
    const { AssociationId } = await ec2.associateRouteTable({ RouteTableId, SubnetId });
    const other = (await ec2.createRouteTable({ VpcId })).RouteTable?.RouteTableId;
    const { NewAssociationId } = await ec2.replaceRouteTableAssociation({ AssociationId, RouteTableId: other });
    expect(sim.inventory().routeTableAssociations).toEqual([
      { id: NewAssociationId, routeTableId: other, subnetId: SubnetId },
    ]);
    expect(await outcome(ec2.disassociateRouteTable({ AssociationId }))).toBe('InvalidAssociationID.NotFound');
  });

  it('hides a lagging route from reads and deletes', async () => {
    const { sim, ec2, InternetGatewayId, RouteTableId, readTable } = await publicNetwork();
    sim.inject({ kind: 'lag', action: 'CreateRoute' });
    const route = { RouteTableId, DestinationCidrBlock: EVERYWHERE };
    await ec2.createRoute({ ...route, GatewayId: InternetGatewayId });
    expect((await readTable())?.Routes).toMatchObject([{ GatewayId: 'local' }]);
    expect(await outcome(ec2.deleteRoute(route))).toBe('InvalidRoute.NotFound');
    expect(sim.leftovers()).toContain(`route ${EVERYWHERE} in ${RouteTableId}`);
  });
});

describe('addresses', () => {
  it('are taken from their holder unless the caller forbids it, and outlive a termination', async () => {
    const { sim, ec2, SubnetId, allocate, runOne, terminate } = await publicNetwork();
    const [holder, taker, AllocationId] = [await runOne({ SubnetId }), await runOne({ SubnetId }), await allocate()];
    await ec2.associateAddress({ AllocationId, InstanceId: holder });
    const take = { AllocationId, InstanceId: taker };
    expect(await outcome(ec2.associateAddress({ ...take, AllowReassociation: false }))).toBe(
      'Resource.AlreadyAssociated',
    );
    await ec2.associateAddress(take);
    expect((await ec2.describeAddresses(filter('instance-id', taker))).Addresses).toHaveLength(1);
    expect(await outcome(ec2.releaseAddress({ AllocationId }))).toBe('InvalidIPAddress.InUse');
    await terminate(taker);
    expect(sim.inventory().addresses).toMatchObject([{ id: AllocationId, associationId: undefined }]);
  });

  it('can be associated and disassociated twice', async () => {
    const { ec2, SubnetId, allocate, runOne } = await publicNetwork();
    const request = { AllocationId: await allocate(), InstanceId: await runOne({ SubnetId }) };
    const { AssociationId } = await ec2.associateAddress(request);
    expect(await ec2.associateAddress(request)).toMatchObject({ AssociationId });
    await ec2.disassociateAddress({ AssociationId });
    expect(await outcome(ec2.disassociateAddress({ AssociationId }))).toBe('ok');
  });
});

describe('a NAT gateway', () => {
  it('holds its subnet and address until it is deleted, and leaves its routes behind', async () => {
    const { sim, ec2, SubnetId, RouteTableId, allocate, settledNat, readTable } = await publicNetwork();
    const AllocationId = await allocate();
    const { NatGatewayId, State, NatGatewayAddresses } = await settledNat(AllocationId);
    expect(State).toBe('available');
    await ec2.createRoute({ RouteTableId, DestinationCidrBlock: EVERYWHERE, NatGatewayId });
    const { AssociationId } = present(NatGatewayAddresses?.[0]);
    expect(await outcome(ec2.disassociateAddress({ AssociationId }))).toBe('AuthFailure');
    expect(await outcome(ec2.deleteSubnet({ SubnetId }))).toBe('DependencyViolation');

    await ec2.deleteNatGateway({ NatGatewayId });
    await sim.until(() => sim.inventory().natGateways.length === 0);
    expect((await readTable())?.Routes?.[1]).toMatchObject({ NatGatewayId, State: 'blackhole' });
    await vi.waitFor(() => ec2.releaseAddress({ AllocationId }));
    await ec2.deleteSubnet({ SubnetId });
  });

  it('makes a release of its address miss its interface just after it is deleted', async () => {
    const { sim, ec2, allocate, settledNat } = await publicNetwork({ timing: { settleMs: 500 } });
    const AllocationId = await allocate();
    await ec2.deleteNatGateway({ NatGatewayId: (await settledNat(AllocationId)).NatGatewayId });
    await sim.until(() => sim.inventory().natGateways.length === 0);
    expect(await outcome(ec2.releaseAddress({ AllocationId }))).toBe('InvalidNetworkInterfaceID.NotFound');
    expect(sim.inventory().addresses).toHaveLength(1);
  });

  it('fails after its create when the address is taken', async () => {
    const { allocate, settledNat } = await publicNetwork();
    const address = await allocate();
    await settledNat(address);
    expect(await settledNat(address)).toMatchObject({ State: 'failed', FailureCode: 'Resource.AlreadyAssociated' });
  });

  it('fails when a fault says so, and then blocks nothing', async () => {
    const { ec2, SubnetId, allocate, settledNat } = await publicNetwork({ faults: [{ kind: 'fail-nat' }] });
    expect(await settledNat(await allocate())).toMatchObject({ State: 'failed', FailureCode: 'InternalError' });
    expect(await outcome(ec2.deleteSubnet({ SubnetId }))).toBe('ok');
  });
});
