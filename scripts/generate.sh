#!/usr/bin/env bash
# Rewrites everything that derives from the protos, the built console and the chart. Run it through `make generate`, which builds the tools first.
# With --check, it fails if that changed anything.
set -euo pipefail
cd "$(dirname "$0")/.."

# fingerprint names the work tree as it stands, through an index of its own.
fingerprint() (
  folder=$(mktemp -d)
  trap 'rm -rf "$folder"' EXIT
  export GIT_INDEX_FILE=$folder/index
  git add --all && git write-tree
)

# clients rewrites the generated parts of the Python and TypeScript clients. The Go client uses gen/.
clients() (
  folder=$(mktemp -d)
  trap 'rm -rf "$folder"' EXIT
  scripts/setup-servers.sh clients
  bin/buf build proto --as-file-descriptor-set --output "$folder/api.binpb"
  find clients/python/src \( -name '*_pb2*.py' -o -name '*_pb2*.pyi' \) -delete
  .cache/clients/python/bin/python scripts/generate_clients.py "$folder/api.binpb" clients/python/src
  bin/buf generate "$folder/api.binpb" --template buf.gen.typescript.yaml --path headrace
)

[[ ${1-} != --check ]] || before=$(fingerprint)

bin/protodeps third_party/proto
bin/buf format --write proto
bin/buf generate
clients
bin/buf build proto --as-file-descriptor-set --output - | go run ./scripts/catalog
make --no-print-directory console-types console
go generate ./internal/cli
go run ./scripts/chart

if [[ ${1-} == --check ]] && ! git --no-pager diff --stat --exit-code "$before" "$(fingerprint)"; then
  echo "generated files were out of date; commit what 'make generate' writes" >&2
  exit 1
fi
