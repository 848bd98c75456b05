terraform {
  required_version = ">= 1.6"
  required_providers {
    aws = { source = "hashicorp/aws", version = "~> 6.0" }
  }
  backend "s3" {
    bucket = "states"
  }
}

provider "aws" {
  region  = var.region
  profile = "production"
  default_tags {
    tags = { Environment = var.environment }
  }
}
