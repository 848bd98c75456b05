# A service as teams write one: modules, and far more types than instances.
terraform {
  required_providers {
    aws    = { source = "hashicorp/aws", version = "~> 6.0" }
    random = { source = "hashicorp/random" }
    tls    = { source = "hashicorp/tls" }
  }
}

provider "aws" {
  region = "us-east-1"
  default_tags {
    tags = { Team = var.team }
  }
}

variable "size" { default = 200 }
variable "team" { default = "platform" }
variable "health_path" { default = "/" }
variable "generation" { default = 1 }

resource "aws_vpc" "main" {
  cidr_block = "10.0.0.0/16"
}

resource "aws_subnet" "main" {
  for_each          = { a = 0, b = 1 }
  vpc_id            = aws_vpc.main.id
  availability_zone = "us-east-1${each.key}"
  cidr_block        = cidrsubnet(aws_vpc.main.cidr_block, 4, each.value)
}

resource "random_id" "suffix" {
  byte_length = 4
  keepers     = { generation = var.generation }
}

resource "aws_s3_bucket" "assets" {
  bucket        = "assets-${random_id.suffix.hex}"
  force_destroy = true
}

resource "aws_s3_bucket_versioning" "assets" {
  bucket = aws_s3_bucket.assets.id
  versioning_configuration {
    status = "Enabled"
  }
}

module "identity" {
  source     = "./modules/identity"
  bucket_arn = aws_s3_bucket.assets.arn
}

module "fleet" {
  source    = "./modules/fleet"
  size      = var.size
  subnet_id = aws_subnet.main["a"].id
  profile   = module.identity.profile
}

module "front" {
  source      = "./modules/front"
  vpc_id      = aws_vpc.main.id
  subnet_ids  = [for subnet in aws_subnet.main : subnet.id]
  targets     = slice(module.fleet.ids, 0, 2)
  health_path = var.health_path
}

output "name" { value = module.front.name }
output "bucket" { value = aws_s3_bucket.assets.bucket }

output "private_key" {
  value     = module.fleet.private_key
  sensitive = true
}
