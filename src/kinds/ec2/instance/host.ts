// Where and how EC2 runs an instance. A launch's members have these in common, so a record holds them once.
import type { Instance } from '@aws-sdk/client-ec2';
import type { JsonObject } from '../../../model/json.js';

export function hostAttributes({ Placement, CpuOptions: cpu, PrivateDnsNameOptions: naming }: Instance): JsonObject {
  return {
    tenancy: Placement?.Tenancy,
    placement_group_id: Placement?.GroupId ?? '',
    placement_partition_number: Placement?.PartitionNumber ?? 0,
    cpu_options: cpu && {
      core_count: cpu.CoreCount,
      threads_per_core: cpu.ThreadsPerCore,
      amd_sev_snp: cpu.AmdSevSnp ?? '',
      nested_virtualization: cpu.NestedVirtualization ?? '',
    },
    private_dns_name_options: naming && {
      hostname_type: naming.HostnameType,
      enable_resource_name_dns_a_record: naming.EnableResourceNameDnsARecord ?? false,
      enable_resource_name_dns_aaaa_record: naming.EnableResourceNameDnsAAAARecord ?? false,
    },
  };
}
