#!/usr/bin/env sh
# Runs each fuzz target whose "directory name" matches the pattern $1, since go test
# takes one at a time. The other arguments go to go test.
set -eu
pattern=$1
shift

targets=$(git grep --untracked -oE '^func Fuzz[A-Za-z0-9_]*' -- '*_test.go' | sed -E 's|/[^/]*:func | |' | grep -E -- "$pattern") || {
  echo "no fuzz target matches $pattern" >&2
  exit 2
}
echo "$targets" | {
  status=0
  while read -r directory name; do
    if output=$(go test "./$directory" -run '^$' -fuzz "^$name\$" "$@" 2>&1 </dev/null); then
      execs=$(echo "$output" | grep -oE 'execs: [0-9]+' | tail -n 1)
      echo "ok   $directory $name ${execs:-but only on its seeds; give it more time}"
    else
      printf 'FAIL %s %s\n%s\n' "$directory" "$name" "$output"
      status=1
    fi
  done
  exit $status
}
