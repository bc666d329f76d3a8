#!/usr/bin/env bash
# Installs the programs that the tests start for themselves. For Debian; needs root.
set -euo pipefail

packages=(python3-pandas chromium)

if ! dpkg -s "${packages[@]}" >/dev/null 2>&1; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "${packages[@]}"
fi
