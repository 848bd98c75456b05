variable "region" {
  type    = string
  default = "us-west-2"
}

variable "environment" {
  description = "Goes into every name."
  type        = string
  validation {
    condition     = length(var.environment) > 0
    error_message = "Name it."
  }
}

variable "servers" {
  type = map(object({
    type = optional(string, "t3.micro")
    zone = string
    disk = optional(number)
  }))
}

variable "ports" {
  type    = set(number)
  default = [443, 80]
}
