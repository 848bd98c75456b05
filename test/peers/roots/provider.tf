# Each root module beside this file is applied with it, once as it is and once edited.
variable "edited" {
  type    = bool
  default = false
}

provider "aws" {
  region                      = "us-east-1"
  access_key                  = "simulated"
  secret_key                  = "simulated"
  skip_metadata_api_check     = true
  skip_credentials_validation = true
  max_retries                 = 2

  default_tags {
    tags = { Team = "platform", Tier = "none" }
  }
}

data "aws_availability_zones" "here" {
  state = "available"
}

locals {
  zones = slice(data.aws_availability_zones.here.names, 0, 3)
}
