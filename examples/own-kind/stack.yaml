name: named-nodes
region: us-east-1

resources:
  aws_instance.node:
    count: 2
    ami: ami-0123456789abcdef0
    instance_type: t3.micro

  dns_record.node:
    count: 2
    name: node-${count.index}.example.com
    address: ${aws_instance.node[count.index].private_ip}
