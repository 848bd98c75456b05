data "aws_availability_zones" "all" {
  state = "available"
}

resource "aws_vpc" "zones" {
  cidr_block = "10.1.0.0/16"
}

resource "aws_internet_gateway" "zones" {
  vpc_id = aws_vpc.zones.id
}

resource "aws_subnet" "public" {
  count                   = 2
  vpc_id                  = aws_vpc.zones.id
  cidr_block              = cidrsubnet(aws_vpc.zones.cidr_block, 8, count.index)
  availability_zone       = data.aws_availability_zones.all.names[count.index]
  map_public_ip_on_launch = true
}

resource "aws_subnet" "private" {
  count             = 2
  vpc_id            = aws_vpc.zones.id
  cidr_block        = cidrsubnet(aws_vpc.zones.cidr_block, 8, count.index + 10)
  availability_zone = data.aws_availability_zones.all.names[count.index]
}

resource "aws_route_table" "public" {
  vpc_id = aws_vpc.zones.id
  route {
    cidr_block = "0.0.0.0/0"
    gateway_id = aws_internet_gateway.zones.id
  }
}

resource "aws_route_table_association" "public" {
  count          = 2
  subnet_id      = aws_subnet.public[count.index].id
  route_table_id = aws_route_table.public.id
}

resource "aws_eip" "nat" {
  count  = 2
  domain = "vpc"
}

resource "aws_nat_gateway" "zones" {
  count         = 2
  subnet_id     = aws_subnet.public[count.index].id
  allocation_id = aws_eip.nat[count.index].id
  depends_on    = [aws_internet_gateway.zones]
}

resource "aws_route_table" "private" {
  count  = 2
  vpc_id = aws_vpc.zones.id
}

resource "aws_route" "private" {
  count                  = 2
  route_table_id         = aws_route_table.private[count.index].id
  destination_cidr_block = "0.0.0.0/0"
  nat_gateway_id         = aws_nat_gateway.zones[count.index].id
}

resource "aws_route_table_association" "private" {
  count          = 2
  subnet_id      = aws_subnet.private[count.index].id
  route_table_id = aws_route_table.private[count.index].id
}

resource "aws_instance" "app" {
  count         = 2
  ami           = data.aws_ami.linux.id
  instance_type = "t3.micro"
  subnet_id     = aws_subnet.private[count.index].id
  tags          = { Name = "app-${count.index}" }
}
