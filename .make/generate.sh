#!/usr/bin/env bash
# Usage: generate.sh MSGP DIR. Writes the msgpack code for the types of abi into DIR.
#
# What msgp writes is then pointed at abi/internal/pack, and loses two things that
# only make the module larger: the wrapping of each error (pack.Error finds the
# field by itself) and the sizing pass before encoding (callers reuse their buffers).
set -euo pipefail
msgp=$1 dir=$2
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

for types in $(grep -l '^//msgp:tag json' abi/*.go); do
  "$msgp" -file "$types" -o "$work/raw.go" -io=false -tests=false >"$work/log" || { cat "$work/log"; exit 1; }
  sed -E \
    -e 's|"github.com/tinylib/msgp/msgp"|"github.com/solconnect/solconnect/abi/internal/pack"|' \
    -e '/err = msgp\.WrapError\(/d' \
    -e 's/msgp\.Require\(b, z\.Msgsize\(\)\)/b/' \
    -e '/^\/\//!s/msgp\./pack./g' \
    "$work/raw.go" >"$dir/$(basename "$types" .go)_gen.go"
done
