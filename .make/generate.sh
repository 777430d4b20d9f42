#!/usr/bin/env bash
# Usage: generate.sh MSGP DIR. Writes the msgpack code for the types of abi into DIR.
#
# To keep the module small, what msgp writes is then pointed at abi/internal/pack.
# It loses the wrapping of each error (pack.Error finds the field by itself) and the
# sizing pass before encoding (callers reuse their buffers), and each append and
# each store of a string, which are long in wasm, becomes a call.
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
    -e '/append\(o, 0x[0-9a-fx, ]+\)$/{s/append\(o, 0x(.*)\)/pack.AppendRaw(o, "\\x\1")/;s/, 0x/\\x/g;}' \
    -e 's/append\(o, 0x80\|uint8\((.*)\)\)$/pack.AppendMapHeader(o, \1)/' \
    -e 's/([^[:space:]]+), bts, err = msgp\.ReadStringBytes\(bts\)/bts, err = pack.ReadString(bts, \&\1)/' \
    -e '/^\/\//!s/msgp\./pack./g' \
    "$work/raw.go" >"$dir/$(basename "$types" .go)_gen.go"
done
