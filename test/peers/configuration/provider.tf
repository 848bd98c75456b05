# The other files here are the examples in Terraform's language, with fewer instances. They are applied together.
variable "endpoint" {
  type = string
}

provider "aws" {
  region                      = "us-east-1"
  access_key                  = "simulated"
  secret_key                  = "simulated"
  skip_metadata_api_check     = true
  skip_credentials_validation = true
  skip_requesting_account_id  = true
  max_retries                 = 2

  endpoints {
    ec2 = var.endpoint
    sts = var.endpoint
  }
}

locals {
  ami  = "ami-0123456789abcdef0"
  zone = "us-east-1a"
}
