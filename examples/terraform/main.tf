provider "aws" {
  region = "us-east-1"
}

variable "pools" {
  type    = map(object({ size = number, type = optional(string, "t3.micro") }))
  default = { web = { size = 3 }, gpu = { size = 2, type = "p4d.24xlarge" } }
}

resource "aws_vpc" "main" {
  cidr_block = "10.0.0.0/16"
}

resource "aws_subnet" "main" {
  vpc_id     = aws_vpc.main.id
  cidr_block = cidrsubnet(aws_vpc.main.cidr_block, 8, 1)
}

module "pool" {
  source   = "./pool"
  for_each = var.pools

  name      = each.key
  size      = each.value.size
  type      = each.value.type
  subnet_id = aws_subnet.main.id
}

output "addresses" {
  value = { for name, pool in module.pool : name => pool.addresses }
}
