locals {
  prefix = "shop-${var.environment}"
  zones  = { for at, zone in ["a", "b"] : zone => cidrsubnet("10.0.0.0/16", 8, at) }
}

resource "aws_vpc" "this" {
  cidr_block = "10.0.0.0/16"
  lifecycle {
    prevent_destroy = true
  }
}

resource "aws_subnet" "this" {
  for_each          = local.zones
  vpc_id            = aws_vpc.this.id
  cidr_block        = each.value
  availability_zone = "${var.region}${each.key}"
}

resource "aws_security_group" "this" {
  name_prefix = "${local.prefix}-"
  vpc_id      = aws_vpc.this.id

  ingress {
    protocol  = "-1"
    from_port = 0
    to_port   = 0
    self      = true
  }

  dynamic "ingress" {
    for_each = var.ports
    iterator = port
    content {
      description = "port ${port.key}"
      protocol    = "tcp"
      from_port   = port.value
      to_port     = port.value
      cidr_blocks = ["0.0.0.0/0"]
    }
  }

  lifecycle {
    create_before_destroy = true
  }
}

resource "aws_instance" "this" {
  for_each               = var.servers
  ami                    = "ami-0123456789abcdef0"
  instance_type          = each.value.type
  subnet_id              = aws_subnet.this[each.value.zone].id
  vpc_security_group_ids = [aws_security_group.this.id]
  depends_on             = [aws_vpc.this]

  dynamic "root_block_device" {
    for_each = each.value.disk == null ? [] : [each.value.disk]
    content {
      volume_size = root_block_device.value
    }
  }

  user_data = <<-EOT
    #!/bin/sh
    echo "${each.key}" $${HOME} 100%%{x} \n
    open%{ for port in var.ports } ${port}%{ endfor }
  EOT

  tags = { Name = "${local.prefix}-${each.key}" }

  timeouts {
    create = "5m"
  }
}

output "addresses" {
  description = "By server."
  value       = { for name, server in aws_instance.this : name => server.private_ip }
}
