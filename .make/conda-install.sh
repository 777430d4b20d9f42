#!/usr/bin/env sh
# Installs the conda-forge package $2, such as name=1.2, into the directory $1.
set -eu

for installer in micromamba mamba conda; do
  if command -v "$installer" >/dev/null; then
    exec "$installer" create --yes --quiet --prefix "$1" --override-channels --channel conda-forge "$2"
  fi
done
echo "$2 comes from conda-forge, and none of micromamba, mamba and conda is on PATH." >&2
echo "Install one: https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html" >&2
exit 1
