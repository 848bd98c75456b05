# What Terraform's provider writes, or reads back, differently from Holdfast.
name: awkward
region: us-east-1
tags: { team: ml }
variables: { ami: ami-0123456789abcdef0, label: first }
locals:
  ids: ${aws_instance.mixed[*].id}
  ports: { web: [80, 443], db: [5432] }
resources:
  aws_vpc.main:
    cidr_block: 10.0.0.0/16
    tags:
      Name: "a \"quoted\" $${name}, %{ if x }, $$ and a \\"
      "odd key: $ é": "two\nlines\tand a tab"
      for: ""
  aws_subnet.zone:
    count: 2
    vpc_id: ${aws_vpc.main.id}
    cidr_block: 10.0.${count.index}.0/24
  aws_ec2_tag.owner: { resource_id: "${aws_vpc.main.id}", key: Owner, value: "$${who}" }
  aws_route_table.empty: { vpc_id: "${aws_vpc.main.id}", route: [] }
  aws_security_group.tier:
    for_each: ${local.ports}
    vpc_id: ${aws_vpc.main.id}
    ingress: '${[for port in each.value : { protocol = "tcp", from_port = port, to_port = port, cidr_blocks = ["10.0.0.0/8"], self = true }]}'
    egress: []
  aws_security_group.peers:
    name_prefix: peers-
    vpc_id: ${aws_vpc.main.id}
    egress:
      - { protocol: all, cidr_blocks: [0.0.0.0/0], ipv6_cidr_blocks: ["::/0"] }
      - {
          protocol: icmp,
          from_port: -1,
          to_port: -1,
          security_groups: ['${aws_security_group.tier["db"].id}'],
          description: ping,
        }
  aws_security_group_rule.everyone:
    security_group_id: ${aws_security_group.peers.id}
    type: ingress
    protocol: udp
    from_port: 53
    to_port: 53
    description: names
    cidr_blocks: [192.168.0.0/16, 10.0.0.0/8]
    self: true
    source_security_group_id: ${aws_security_group.tier["web"].id}
  aws_security_group_rule.esp:
    security_group_id: ${aws_security_group.peers.id}
    type: ingress
    protocol: 50
    cidr_blocks: [10.1.0.0/16]
  aws_network_acl.main:
    vpc_id: ${aws_vpc.main.id}
    ingress: [{ rule_no: 10, action: allow, protocol: icmp, icmp_type: -1, icmp_code: -1, cidr_block: 0.0.0.0/0 }]
  aws_network_acl_rule.out:
    {
      network_acl_id: "${aws_network_acl.main.id}",
      rule_number: 10,
      egress: true,
      rule_action: allow,
      protocol: all,
      cidr_block: 0.0.0.0/0,
    }
  aws_placement_group.parts: { name: parts, strategy: partition, partition_count: 3 }
  aws_instance.mixed:
    count: 2
    ami: ${var.ami}
    instance_type: t3.micro
    subnet_id: ${aws_subnet.zone[count.index].id}
    vpc_security_group_ids: ["${aws_vpc.main.default_security_group_id}"]
    user_data: echo the secret is swordfish
    instance_market_options: '${count.index == 0 ? null : { spot_options = { max_price = "0.5" } }}'
    tags: { Name: "mixed-${count.index}" }
  aws_instance.disks:
    ami: ${var.ami}
    instance_type: t3.micro
    subnet_id: ${aws_subnet.zone[0].id}
    associate_public_ip_address: false
    disable_api_termination: true
    root_block_device: { volume_size: 30, volume_type: gp3, delete_on_termination: false }
    ebs_block_device: [{ device_name: /dev/sdg, volume_size: 10 }]
    volume_tags: { backup: daily }
    lifecycle: { prevent_destroy: true }
    depends_on: [aws_route_table.empty]
  aws_instance.scratch:
    ami: ${var.ami}
    instance_type: t3.micro
    ebs_block_device: [{ device_name: /dev/sdg, volume_size: 10 }]
  aws_eip.public: { instance: "${aws_instance.scratch.id}" }
  aws_ebs_volume.data: { availability_zone: "${aws_instance.disks.availability_zone}", size: 5 }
  aws_volume_attachment.data:
    {
      device_name: /dev/sdf,
      volume_id: "${aws_ebs_volume.data.id}",
      instance_id: "${aws_instance.disks.id}",
      force_detach: true,
    }
  aws_spot_instance_request.bid:
    ami: ${var.ami}
    instance_type: t3.micro
    subnet_id: ${aws_subnet.zone[0].id}
    user_data: echo bid
    root_block_device: { volume_size: 20 }
  aws_instance.settings:
    ami: ${var.ami}
    instance_type: m5.large
    subnet_id: ${aws_subnet.zone[1].id}
    private_ip: 10.0.1.50
    placement_group: ${aws_placement_group.parts.id}
    associate_public_ip_address: true
    ebs_optimized: true
    metadata_options: { http_tokens: required, http_put_response_hop_limit: 2 }
    root_block_device: { volume_type: gp3, iops: 4000, throughput: 200, encrypted: true, kms_key_id: alias/disks }
    iam_instance_profile: app
    capacity_reservation_specification: { capacity_reservation_preference: none }
  aws_instance.persistent:
    ami: ${var.ami}
    instance_type: t3.micro
    instance_market_options:
      spot_options:
        { spot_instance_type: persistent, instance_interruption_behavior: stop, valid_until: "2099-01-01T00:00:00Z" }
  aws_instance.spot: { ami: "${var.ami}", instance_type: t3.micro, instance_market_options: {} }
  aws_nat_gateway.private: { subnet_id: "${aws_subnet.zone[1].id}", connectivity_type: private, private_ip: 10.0.1.60 }
  aws_route_table.through:
    vpc_id: ${aws_vpc.main.id}
    route:
      - { cidr_block: 172.16.0.0/16, network_interface_id: "${aws_instance.settings.primary_network_interface_id}" }
      - { cidr_block: 172.17.0.0/16, nat_gateway_id: "${aws_nat_gateway.private.id}" }
  aws_route.main:
    route_table_id: ${aws_vpc.main.main_route_table_id}
    destination_cidr_block: 172.16.0.0/16
    network_interface_id: ${aws_instance.settings.primary_network_interface_id}
  aws_security_group.bare: { vpc_id: "${aws_vpc.main.id}" }
  aws_vpc_security_group_ingress_rule.peer:
    security_group_id: ${aws_security_group.bare.id}
    ip_protocol: icmpv6
    referenced_security_group_id: ${aws_security_group.peers.id}
  aws_security_group_rule.ping:
    {
      security_group_id: "${aws_security_group.bare.id}",
      type: egress,
      protocol: icmp,
      from_port: 8,
      to_port: -1,
      cidr_blocks: [0.0.0.0/0],
      ipv6_cidr_blocks: ["::/0"],
    }
  aws_network_acl_rule.ping:
    {
      network_acl_id: "${aws_network_acl.main.id}",
      rule_number: 20,
      egress: true,
      rule_action: deny,
      protocol: icmp,
      icmp_type: 8,
      cidr_block: 0.0.0.0/0,
    }
  aws_ebs_volume.secret: { availability_zone: us-east-1a, size: 5, encrypted: true, kms_key_id: alias/disks }
outputs:
  first: ${var.label} is ${local.ids[0]}
  groups: "${{ for name, group in aws_security_group.tier : name => group.id }}"
