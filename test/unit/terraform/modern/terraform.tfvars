environment = "dev"
servers = {
  api    = { zone = "a", type = "m5.large", disk = 50 }
  worker = { zone = "b" }
}
