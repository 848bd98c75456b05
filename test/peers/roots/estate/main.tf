# Native and hosted blocks of every sort that a state can hold.
provider "aws" {
  region = "us-east-1"
  default_tags {
    tags = { Team = "platform" }
  }
}

provider "aws" {
  alias  = "west"
  region = "us-west-2"
}

resource "aws_vpc" "main" {
  cidr_block = "10.0.0.0/16"
}

resource "aws_vpc" "west" {
  provider   = aws.west
  cidr_block = "10.1.0.0/16"
}

resource "tls_private_key" "login" {
  algorithm = "ED25519"
}

resource "random_password" "database" {
  length  = 24
  special = false
}

resource "random_id" "suffix" {
  byte_length = 4
  keepers     = { generation = 1 }
}

resource "null_resource" "marker" {
  count    = 2
  triggers = { vpc = aws_vpc.main.id }
}

resource "terraform_data" "note" {
  input = { suffix = random_id.suffix.hex, ports = [80, 443] }
}

resource "aws_ssm_parameter" "password" {
  name  = "/estate/password"
  type  = "SecureString"
  value = random_password.database.result
}

resource "aws_cloudwatch_log_group" "audit" {
  region       = "eu-west-1"
  name         = "audit-${random_id.suffix.hex}"
  skip_destroy = false
}

module "team" {
  source   = "./modules/team"
  for_each = toset(["red", "blue"])
  name     = each.key
}

output "fingerprint" { value = tls_private_key.login.public_key_fingerprint_sha256 }
output "suffix" { value = terraform_data.note.output.suffix }
