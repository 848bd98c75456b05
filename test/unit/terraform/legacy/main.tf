# As it was written for Terraform 0.11.
provider "aws" {
  version    = "~> 2.0"
  region     = "${var.region}"
  access_key = "AKIAEXAMPLEEXAMPLE00"
  secret_key = "${var.secret_key}"
}

variable "region" { default = "eu-west-1" }
variable "secret_key" { default = "hunter2" }
variable "servers" { default = "2" }

variable "amis" {
  type = "map"
  default = {
    eu-west-1 = "ami-0aaaaaaaaaaaaaaaa"
    us-east-1 = "ami-0bbbbbbbbbbbbbbbb"
  }
}

variable "office" {
  type    = "list"
  default = ["203.0.113.0/24", "198.51.100.0/24"]
}

data "aws_vpc" "default" {
  default = "true"
}

data "aws_subnet_ids" "all" {
  vpc_id = "${data.aws_vpc.default.id}"
}

data "template_file" "boot" {
  template = "${file("${path.module}/boot.tpl")}"
  vars {
    region = "${var.region}"
  }
}

resource "aws_security_group" "ssh" {
  name = "ssh"

  ingress {
    from_port   = "22"
    to_port     = "22"
    protocol    = "TCP"
    cidr_blocks = ["${var.office}"]
  }

  egress {
    from_port   = 0
    to_port     = 0
    protocol    = -1
    cidr_blocks = "${list("0.0.0.0/0")}"
  }

  tags = "${map("Name", "ssh", "Team", "ops")}"
}

resource "aws_instance" "web" {
  count           = "${var.servers}"
  ami             = "${lookup(var.amis, var.region)}"
  instance_type   = "t2.micro"
  subnet_id       = "${tolist(data.aws_subnet_ids.all.ids)[0]}"
  security_groups = ["${aws_security_group.ssh.id}"]
  monitoring      = "true"
  key_name        = ""
  user_data       = "${data.template_file.boot.rendered}"

  root_block_device {
    volume_size = "40"
  }

  tags {
    Name = "web-${count.index + 1}"
  }

  connection {
    user     = "admin"
    password = "swordfish"
  }
}

resource "aws_eip" "web" {
  count      = "${length(aws_instance.web.*.id)}"
  instance   = "${element(aws_instance.web.*.id, count.index)}"
  vpc        = true
  tags       = { Name : count.index }
  depends_on = ["aws_instance.web"]
}

output "first" {
  value = "${aws_instance.web.0.private_ip}"
}

output "all" {
  value = "${join(",", aws_eip.web.*.public_ip)}"
}
