# The kinds and arguments that no example uses.
resource "aws_placement_group" "apart" {
  name     = "apart"
  strategy = "spread"
}

resource "aws_security_group" "bastion" {
  name   = "bastion"
  vpc_id = aws_vpc.zones.id
}

resource "aws_security_group_rule" "peers" {
  security_group_id        = aws_security_group.bastion.id
  type                     = "ingress"
  protocol                 = "-1"
  from_port                = 0
  to_port                  = 0
  source_security_group_id = aws_security_group.bastion.id
}

# This kind cannot name a group here: a provider that skips asking for its account takes every group for a stranger's.
resource "aws_vpc_security_group_ingress_rule" "ssh" {
  security_group_id = aws_security_group.bastion.id
  description       = "From the office"
  ip_protocol       = "tcp"
  from_port         = 22
  to_port           = 22
  cidr_ipv4         = "203.0.113.0/24"
  tags              = { Name = "ssh" }
}

resource "aws_vpc_security_group_egress_rule" "all" {
  security_group_id = aws_security_group.bastion.id
  ip_protocol       = "-1"
  cidr_ipv4         = "0.0.0.0/0"
}

resource "aws_network_acl" "private" {
  vpc_id     = aws_vpc.zones.id
  subnet_ids = aws_subnet.private[*].id
  ingress {
    rule_no    = 100
    action     = "allow"
    protocol   = "tcp"
    from_port  = 1024
    to_port    = 65535
    cidr_block = "0.0.0.0/0"
  }
  egress {
    rule_no    = 100
    action     = "allow"
    protocol   = "-1"
    from_port  = 0
    to_port    = 0
    cidr_block = "0.0.0.0/0"
  }
}

resource "aws_instance" "bastion" {
  ami                    = local.ami
  instance_type          = "t3.nano"
  subnet_id              = aws_subnet.public[0].id
  vpc_security_group_ids = [aws_security_group.bastion.id]
  placement_group        = aws_placement_group.apart.id
  user_data              = "echo hello"
  metadata_options {
    http_tokens = "required"
  }
  tags       = { Name = "bastion" }
  depends_on = [aws_internet_gateway.zones]
}

resource "aws_eip" "bastion" {
  domain = "vpc"
  tags   = { Name = "bastion" }
}

resource "aws_eip_association" "bastion" {
  allocation_id = aws_eip.bastion.id
  instance_id   = aws_instance.bastion.id
}
