variable "bucket_arn" { type = string }

data "aws_iam_policy_document" "trust" {
  statement {
    actions = ["sts:AssumeRole"]
    principals {
      type        = "Service"
      identifiers = ["ec2.amazonaws.com"]
    }
  }
}

data "aws_iam_policy_document" "read" {
  statement {
    actions   = ["s3:GetObject"]
    resources = ["${var.bucket_arn}/*"]
  }
}

resource "aws_iam_role" "this" {
  name_prefix        = "service-"
  assume_role_policy = data.aws_iam_policy_document.trust.json
  tags               = { Purpose = "instances" }
}

resource "aws_iam_policy" "read" {
  name   = "read-assets"
  policy = data.aws_iam_policy_document.read.json
}

resource "aws_iam_role_policy_attachment" "read" {
  role       = aws_iam_role.this.name
  policy_arn = aws_iam_policy.read.arn
}

resource "aws_iam_instance_profile" "this" {
  role = aws_iam_role.this.name
}

output "profile" { value = aws_iam_instance_profile.this.name }
