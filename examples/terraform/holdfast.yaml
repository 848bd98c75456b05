name: lab
deadline: 10m
resources:
  module.pool["gpu"].aws_instance.this:
    timeouts: { create: 5m }
    capacity: { together: true, fallbacks: [{ instance_type: p5.48xlarge }] }
