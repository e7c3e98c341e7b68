#!/usr/bin/env bash
# Builds the binary as it is released, for GOOS and GOARCH, with VERSION stamped in.
#
# Usage: scripts/build-release.sh OUTPUT
set -euo pipefail

CGO_ENABLED=0 GOWORK=off GOFLAGS="-trimpath ${GOFLAGS:-}" go build -o "$1" \
  -ldflags "-s -w -X github.com/headrace-dev/headrace/internal/cli.stamp=${VERSION:-}" ./cmd/headrace
