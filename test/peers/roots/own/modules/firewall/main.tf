variable "name" {
  type    = string
  default = null
}

variable "prefix" {
  type    = string
  default = null
}

variable "vpc_id" {
  type = string
}

variable "inline" {
  type    = list(object({ port = number, protocol = optional(string, "tcp"), ranges = optional(set(string), ["0.0.0.0/0"]) }))
  default = []
}

variable "separate" {
  type    = map(object({ port = number, range = optional(string), group = optional(string) }))
  default = {}
}

resource "aws_security_group" "this" {
  name        = var.name
  name_prefix = var.prefix
  description = "For ${coalesce(var.name, var.prefix)}"
  vpc_id      = var.vpc_id

  dynamic "ingress" {
    for_each = var.inline
    iterator = rule

    content {
      from_port   = rule.value.port
      to_port     = rule.value.port
      protocol    = rule.value.protocol
      cidr_blocks = rule.value.ranges
    }
  }
}

resource "aws_vpc_security_group_ingress_rule" "this" {
  for_each = var.separate

  security_group_id            = aws_security_group.this.id
  description                  = title(each.key)
  ip_protocol                  = "tcp"
  from_port                    = each.value.port
  to_port                      = each.value.port
  cidr_ipv4                    = each.value.range
  referenced_security_group_id = each.value.group
}

output "id" {
  value = aws_security_group.this.id
}

output "name" {
  value = aws_security_group.this.name
}

output "rules" {
  value = { for name, rule in aws_vpc_security_group_ingress_rule.this : name => rule.id }
}
