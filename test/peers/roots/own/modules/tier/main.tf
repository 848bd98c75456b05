variable "vpc_id" {
  type = string
}

variable "subnets" {
  type = list(object({ zone = string, range = string }))
}

variable "gateways" {
  type = list(string)
}

variable "tags" {
  type = map(string)
}

resource "aws_subnet" "this" {
  count = length(var.subnets)

  vpc_id                  = var.vpc_id
  availability_zone       = var.subnets[count.index].zone
  cidr_block              = var.subnets[count.index].range
  map_public_ip_on_launch = length(var.gateways) > 0
  tags                    = merge(var.tags, { Name = format("%s-%02d", var.tags.Tier, count.index + 1) })
}

resource "aws_route_table" "this" {
  vpc_id = var.vpc_id
  tags   = var.tags

  dynamic "route" {
    for_each = var.gateways

    content {
      cidr_block = "0.0.0.0/0"
      gateway_id = route.value
    }
  }
}

resource "aws_route_table_association" "this" {
  count = length(aws_subnet.this)

  subnet_id      = aws_subnet.this[count.index].id
  route_table_id = aws_route_table.this.id
}

output "subnet_ids" {
  value = aws_subnet.this[*].id
}

output "by_zone" {
  value = { for subnet in aws_subnet.this : subnet.availability_zone => { arn = subnet.arn, tags = subnet.tags_all } }
}
