#!/bin/sh
# command.sh TENON PLUGINS: a script of version 1, with each of the command's flags, a dump and a plugin.
set -eux
tenon=$1 here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export TENON_DEVICE=cpu
dump=$here/dump

# The dump holds T x = (6, 12, 14), where T has 4 on its diagonal and 1 beside it.
check_x() {
  awk '/^%/ || !sized++ {next} {x[++n] = $1}
       END {exit !(n == 3 && (4*x[1] + x[2] - 6)^2 + (x[1] + 4*x[2] + x[3] - 12)^2 + (x[2] + 4*x[3] - 14)^2 < 1e-12)}' x.mtx
  rm x.mtx
}

exits() {
  expected=$1 code=0
  shift
  "$tenon" "$@" || code=$?
  test "$code" = "$expected"
}

"$tenon" solve "$dump" --out x.mtx --json >report.json
check_x
for key in status device iterations relative_residual setup_ms solve_ms; do grep -q "\"$key\"" report.json; done
"$tenon" solve "$dump/A.mtx" --rhs "$dump/b.mtx" --guess "$dump/x0.mtx" --coordinates none --precision single \
  --vector-precision double --config "$here/solvers.yaml" --solver every_key --out x.mtx --report page.html --verbose
check_x
test -s page.html
"$tenon" solve --help | grep -e --null-space
exits 1 solve "$dump/A.mtx" --config "$here/solvers.yaml" --solver capped
"$tenon" check "$here/solvers.yaml"
exits 2 check "$dump/A.mtx"
"$tenon" info "$dump/A.mtx" --json | grep '"nnz": 7'
"$tenon" plugins --json | grep '"name": "cg"' >/dev/null
"$tenon" tune "$dump/A.mtx" --budget 2 --memory 4 --goal first --out best.yaml --json >ranking.json
"$tenon" check best.yaml
"$tenon" bench cg --problem poisson2d:8 --set stop.rtol=1e-8 --json | grep '"tenon_ms"'

export TENON_PLUGIN_PATH="$2"
descend() { "$tenon" solve "$dump" --set 'method={type: descent, label: As Given, ballast: 5e6}' "$@"; }
descend --set preconditioner=jacobi --out x.mtx --json | grep '"method.label": "As Given"'
check_x
descend --set memory_limit=4MB 2>&1 | grep 'memory_limit is 4 MB'
