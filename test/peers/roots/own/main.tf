module "network" {
  source = "./modules/network"

  name  = "shop"
  range = "10.8.0.0/16"
  tiers = {
    front = { offset = 0, zones = slice(local.zones, 0, 2), public = true }
    back  = { offset = 10, zones = slice(local.zones, 0, var.edited ? 2 : 1), tags = { Backup = "daily" } }
  }
}

# Its arguments are known from the start, so only depends_on keeps it from being read too early.
data "aws_vpc" "shop" {
  tags       = { Name = "shop" }
  depends_on = [module.network]
}

data "aws_subnet" "front" {
  count = 2
  id    = module.network.tiers["front"].subnet_ids[count.index]
}

module "edge" {
  source = "./modules/firewall"
  count  = 2

  name   = "edge-${count.index}"
  vpc_id = module.network.vpc_id
  inline = concat(
    [{ port = 443 }, { port = "53", protocol = "udp", ranges = [data.aws_subnet.front[count.index].cidr_block] }],
    var.edited ? [{ port = 8443 }] : [{ port = 80 }],
  )
}

module "service" {
  source   = "./modules/firewall"
  for_each = { api = 8080, queue = 5672 }

  prefix = "${each.key}-"
  vpc_id = module.network.vpc_id
  separate = merge(
    { edge = { port = each.value, group = module.edge[0].id } },
    var.edited ? { metrics = { port = 9100, range = data.aws_vpc.shop.cidr_block } } : { ssh = { port = 22, range = "192.0.2.0/24" } },
  )
}

# EC2 holds a rule for each range, and an import has to find them all.
resource "aws_security_group_rule" "offices" {
  security_group_id = module.service["api"].id
  type              = "egress"
  protocol          = "tcp"
  from_port         = 443
  to_port           = 443
  cidr_blocks       = cidrsubnets("198.51.100.0/24", 4, 4, 4, 4, 4)
}

output "network" {
  value = module.network
}

output "groups" {
  value = { edge = module.edge, service = module.service }
}

output "looked_up" {
  value = { vpc = data.aws_vpc.shop.id, zones = data.aws_subnet.front[*].availability_zone }
}
