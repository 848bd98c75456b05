# Forty CI runners, on spot where it is cheap enough and on demand for the rest. After the wait, thirty will do.
name: spot-ci-fleet
region: us-east-1
ttl: 12h
variables:
  ami: ami-0123456789abcdef0
  wait: 3m
resources:
  aws_instance.runner:
    count: 40
    ami: ${var.ami}
    instance_type: c6i.2xlarge
    availability_zone: us-east-1a
    instance_market_options:
      spot_options: { max_price: "0.20" }
    tags: { Name: "runner-${count.index}" }
    timeouts: { create: "${var.wait}" }
    capacity:
      min_count: 30
      fallbacks:
        - { availability_zone: us-east-1b }
        - { instance_type: c6a.2xlarge }
        - { instance_market_options: null }
outputs:
  runners: ${aws_instance.runner[*].id}
