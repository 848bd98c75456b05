resource "aws_spot_instance_request" "search" {
  ami                  = local.ami
  instance_type        = "t2.xlarge"
  availability_zone    = local.zone
  spot_type            = "one-time"
  spot_price           = "0.20"
  wait_for_fulfillment = true
}

resource "aws_ec2_tag" "name" {
  resource_id = aws_spot_instance_request.search.spot_instance_id
  key         = "Name"
  value       = "search"
}

resource "aws_ebs_volume" "index" {
  availability_zone = local.zone
  size              = 100
  type              = "gp3"
  tags              = { Name = "index" }
}

resource "aws_volume_attachment" "index" {
  device_name = "/dev/sdf"
  volume_id   = aws_ebs_volume.index.id
  instance_id = aws_spot_instance_request.search.spot_instance_id
}
