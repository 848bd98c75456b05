resource "aws_instance" "notebook" {
  ami           = local.ami
  instance_type = "r5.8xlarge"
  monitoring    = true
  ebs_optimized = false
  root_block_device {
    volume_size = 40
    volume_type = "gp2"
  }
  tags = { Name = "notebook" }
}
