variable "name" {
  type = string
}

variable "range" {
  type = string

  validation {
    condition     = can(cidrhost(var.range, 0))
    error_message = "It has to be a range."
  }
}

variable "tiers" {
  type = map(object({
    offset = number
    zones  = list(string)
    public = optional(bool, false)
    tags   = optional(map(string))
  }))
}

resource "aws_vpc" "this" {
  cidr_block           = var.range
  enable_dns_hostnames = true
  tags                 = { Name = var.name }
}

resource "aws_internet_gateway" "this" {
  count  = anytrue(values(var.tiers)[*].public) ? 1 : 0
  vpc_id = aws_vpc.this.id
}

module "tier" {
  source   = "../tier"
  for_each = var.tiers

  vpc_id   = aws_vpc.this.id
  subnets  = [for at, zone in each.value.zones : { zone = zone, range = cidrsubnet(var.range, 8, each.value.offset + at) }]
  gateways = each.value.public ? aws_internet_gateway.this[*].id : []
  tags     = merge(each.value.tags, { Tier = each.key })
}

output "vpc_id" {
  value = aws_vpc.this.id
}

output "tiers" {
  value = module.tier
}
