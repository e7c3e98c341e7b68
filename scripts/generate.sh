#!/usr/bin/env bash
# Rewrites everything that derives from the protos. Run it through `make generate`, which builds the tools first.
set -euo pipefail
cd "$(dirname "$0")/.."

bin/protodeps third_party/proto
bin/buf format --write proto
bin/buf generate
bin/buf build proto --as-file-descriptor-set --output - | go run ./scripts/catalog
