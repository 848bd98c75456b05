# The test copies terraform-aws-modules' repositories to ./fetched.
module "vpc" {
  source = "./fetched/vpc"

  name = "shop"
  cidr = "10.0.0.0/16"
  azs  = local.zones
  tags = { Tier = "network" }

  public_subnets   = ["10.0.1.0/24", "10.0.2.0/24"]
  private_subnets  = ["10.0.11.0/24", "10.0.12.0/24"]
  database_subnets = ["10.0.21.0/24", "10.0.22.0/24"]
  intra_subnets    = concat(["10.0.31.0/24", "10.0.32.0/24"], var.edited ? ["10.0.33.0/24"] : [])

  map_public_ip_on_launch   = true
  public_subnet_names       = ["front-one", "front-two"]
  private_subnet_tags       = { "kubernetes.io/role/internal-elb" = 1 }
  public_subnet_tags_per_az = { (local.zones[0]) = { First = true } }

  enable_nat_gateway                 = true
  create_database_subnet_route_table = true
  create_database_nat_gateway_route  = true

  public_dedicated_network_acl   = true
  private_dedicated_network_acl  = true
  database_dedicated_network_acl = true
  intra_dedicated_network_acl    = true
  public_inbound_acl_rules = concat(
    [
      { rule_number = 100, rule_action = "allow", protocol = "tcp", from_port = 443, to_port = 443, cidr_block = "0.0.0.0/0" },
      { rule_number = 110, rule_action = "allow", protocol = "icmp", icmp_type = 8, icmp_code = -1, cidr_block = "10.0.0.0/8" },
    ],
    var.edited ? [] : [{ rule_number = 120, rule_action = "deny", protocol = "udp", from_port = 53, to_port = 53, cidr_block = "192.0.2.0/24" }],
  )

  # These would need kinds that Holdfast lacks.
  create_database_subnet_group  = false
  manage_default_network_acl    = false
  manage_default_route_table    = false
  manage_default_security_group = false
}

module "front" {
  source = "./fetched/security-group/modules/http-80"

  name                = "front"
  vpc_id              = module.vpc.vpc_id
  ingress_cidr_blocks = ["0.0.0.0/0"]
}

module "service" {
  source = "./fetched/security-group"
  for_each = {
    api = { prefixed = true, rules = var.edited ? ["https-443-tcp", "ssh-tcp", "http-8080-tcp"] : ["https-443-tcp", "ssh-tcp"] }
    # Without its first rule, the second passes to another member.
    db = { prefixed = false, rules = var.edited ? ["postgresql-tcp"] : ["mysql-tcp", "postgresql-tcp"] }
  }

  name            = each.key
  use_name_prefix = each.value.prefixed
  description     = "The ${each.key} service"
  vpc_id          = module.vpc.vpc_id
  tags            = { Tier = each.key }

  ingress_cidr_blocks = module.vpc.private_subnets_cidr_blocks
  ingress_rules       = each.value.rules
  ingress_with_self   = [{ rule = "all-all" }]
  ingress_with_cidr_blocks = [
    { rule = "all-icmp", cidr_blocks = module.vpc.vpc_cidr_block },
    { from_port = 9100, to_port = 9110, protocol = 6, description = "Metrics", cidr_blocks = "192.0.2.0/24,198.51.100.0/24" },
  ]

  computed_ingress_with_source_security_group_id           = [{ rule = "http-80-tcp", source_security_group_id = module.front.security_group_id }]
  number_of_computed_ingress_with_source_security_group_id = 1

  egress_rules = ["all-all"]
}

output "vpc" {
  value = module.vpc
}

output "groups" {
  value = merge(module.service, { front = module.front })
}
