# Applied beside ../configuration, which has every kind. This has the ways of writing that those files lack.
variable "sizes" {
  type    = list(string)
  default = ["t3.micro", "t3.micro", "t3.micro"]
}

variable "ports" {
  type    = set(number)
  default = [80, 443]
}

locals {
  tiers = { front = 1, "back end" = 2 }
  tags  = { Team = "shop" }
}

resource "aws_vpc" "shop" {
  cidr_block = "10.7.0.0/16"
  tags       = merge(local.tags, { Name = "shop" })
}

resource "aws_subnet" "shop" {
  for_each          = local.tiers
  vpc_id            = aws_vpc.shop.id
  cidr_block        = cidrsubnet(aws_vpc.shop.cidr_block, 8, each.value)
  availability_zone = local.zone
  tags              = { Name = "shop-${each.key}" }
}

resource "aws_security_group" "shop" {
  name_prefix = "shop-"
  vpc_id      = aws_vpc.shop.id

  dynamic "ingress" {
    for_each = var.ports
    content {
      protocol    = "tcp"
      from_port   = ingress.value
      to_port     = ingress.value
      cidr_blocks = ["10.0.0.0/8", "192.168.0.0/16"]
    }
  }
}

resource "aws_instance" "shop" {
  count                  = length(var.sizes)
  ami                    = local.ami
  instance_type          = var.sizes[count.index]
  subnet_id              = aws_subnet.shop["front"].id
  vpc_security_group_ids = [aws_security_group.shop.id]
  tags                   = merge(local.tags, { Name = format("shop-%02d", count.index + 1) })

  user_data = <<-EOT
    #!/bin/sh
    echo "member ${count.index} of $${HOSTNAME}"
  EOT
}

resource "aws_ebs_volume" "orders" {
  availability_zone = local.zone
  size              = 20
  tags              = local.tags
}

resource "aws_volume_attachment" "orders" {
  device_name = "/dev/sdf"
  volume_id   = aws_ebs_volume.orders.id
  instance_id = aws_instance.shop[1].id
}

output "shop" {
  value = { for server in aws_instance.shop : server.tags.Name => server.id }
}
