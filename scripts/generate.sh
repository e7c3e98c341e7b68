#!/usr/bin/env bash
# Rewrites everything that derives from the protos. Run it through `make generate`, which builds the tools first.
# With --check, it fails if that changed anything.
set -euo pipefail
cd "$(dirname "$0")/.."

fingerprint() {
  git ls-files --cached --others --exclude-standard -z | xargs -0 git hash-object -- 2>/dev/null | paste - <(git ls-files --cached --others --exclude-standard)
}

[[ ${1-} != --check ]] || before=$(fingerprint)

bin/protodeps third_party/proto
bin/buf format --write proto
bin/buf generate
bin/buf build proto --as-file-descriptor-set --output - | go run ./scripts/catalog
go generate ./internal/cli

if [[ ${1-} == --check ]] && ! diff <(echo "$before") <(fingerprint); then
  echo "generated files were out of date; commit what 'make generate' writes" >&2
  exit 1
fi
