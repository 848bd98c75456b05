# Eight GPU nodes in one zone and of one type, or none. Nothing bills until one option has room for them all.
name: training-gang
region: us-east-1
variables:
  ami: ami-0123456789abcdef0
  nodes: 8
  wait: 24h
resources:
  aws_vpc.training:
    cidr_block: 10.0.0.0/16
  aws_subnet.a:
    vpc_id: ${aws_vpc.training.id}
    cidr_block: 10.0.1.0/24
    availability_zone: us-east-1a
  aws_subnet.b:
    vpc_id: ${aws_vpc.training.id}
    cidr_block: 10.0.2.0/24
    availability_zone: us-east-1b
  aws_placement_group.near:
    name: training-gang
    strategy: cluster
  aws_security_group.nodes:
    name: training-gang
    vpc_id: ${aws_vpc.training.id}
    ingress: { protocol: "-1", from_port: 0, to_port: 0, self: true }
    egress: { protocol: "-1", from_port: 0, to_port: 0, self: true }
  aws_instance.node:
    count: ${var.nodes}
    ami: ${var.ami}
    instance_type: p5.48xlarge
    subnet_id: ${aws_subnet.a.id}
    placement_group: ${aws_placement_group.near.id}
    vpc_security_group_ids: ["${aws_security_group.nodes.id}"]
    ebs_block_device: { device_name: /dev/sdf, volume_size: 2000, volume_type: gp3 }
    # The members of a gang differ only in their tags, so each reads its rank from one.
    metadata_options: { instance_metadata_tags: enabled }
    tags: { Name: "trainer-${count.index}", rank: "${count.index}" }
    timeouts: { create: "${var.wait}" }
    capacity:
      together: true
      fallbacks:
        - { subnet_id: "${aws_subnet.b.id}" }
        - { instance_type: p4d.24xlarge }
        - { instance_type: p4d.24xlarge, subnet_id: "${aws_subnet.b.id}" }
outputs:
  head: ${aws_instance.node[0].private_ip}
  nodes: ${aws_instance.node[*].private_ip}
