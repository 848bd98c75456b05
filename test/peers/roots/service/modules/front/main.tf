variable "vpc_id" { type = string }
variable "subnet_ids" { type = list(string) }
variable "targets" { type = list(string) }
variable "health_path" { type = string }

resource "aws_lb" "this" {
  name     = "service"
  internal = true
  subnets  = var.subnet_ids
}

resource "aws_lb_target_group" "this" {
  name_prefix = "svc-"
  port        = 8080
  protocol    = "HTTP"
  vpc_id      = var.vpc_id
  health_check {
    path = var.health_path
  }
}

resource "aws_lb_target_group_attachment" "this" {
  count            = length(var.targets)
  target_group_arn = aws_lb_target_group.this.arn
  target_id        = var.targets[count.index]
  port             = 8080
}

resource "aws_lb_listener" "http" {
  load_balancer_arn = aws_lb.this.arn
  port              = 80
  default_action {
    type             = "forward"
    target_group_arn = aws_lb_target_group.this.arn
  }
}

resource "aws_route53_zone" "this" {
  name = "service.example"
}

resource "aws_route53_record" "www" {
  zone_id = aws_route53_zone.this.zone_id
  name    = "www"
  type    = "CNAME"
  ttl     = 60
  records = [aws_lb.this.dns_name]
}

output "name" { value = aws_route53_record.www.fqdn }
