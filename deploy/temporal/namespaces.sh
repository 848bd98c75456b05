#!/bin/sh
# Creates each namespace that is named and is not there yet. It is safe to run again.
set -eu

# The server's port opens before it serves, and a new namespace takes some seconds to reach all of its parts.
patiently() {
  for _ in $(seq 60); do
    "$@" >/dev/null 2>&1 && return
    sleep 1
  done
  "$@"
}

ensure() {
  temporal operator namespace describe --namespace "$1" ||
    temporal operator namespace create --namespace "$1" --retention "$RETENTION"
}

for namespace; do patiently ensure "$namespace"; done
for namespace; do patiently temporal workflow count --namespace "$namespace"; done
echo "Namespaces ready: $*"
