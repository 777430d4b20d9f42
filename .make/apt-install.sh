#!/usr/bin/env sh
# Installs Debian's package $1.
set -eu
sudo=$([ "$(id -u)" = 0 ] || echo sudo)
$sudo apt-get update -qq
$sudo apt-get install -y -qq --no-install-recommends "$1"
