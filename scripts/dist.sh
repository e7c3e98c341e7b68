#!/usr/bin/env bash
# Writes an archive for each platform, and their checksums, to dist/. VERSION is git's description of the commit if unset.
#
# Usage: scripts/dist.sh [OS/ARCH]...
set -euo pipefail
umask 022
cd "$(dirname "${BASH_SOURCE[0]}")/.."

VERSION=${VERSION:-$(git describe --tags --always --dirty)}
if [[ ! $VERSION =~ ^[A-Za-z0-9][A-Za-z0-9.+_-]*$ ]]; then
  echo "dist: VERSION must look like v1.2.3, not \"$VERSION\"" >&2
  exit 1
fi
export VERSION
(($#)) || set -- linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

rm -rf dist
for platform; do
  name=headrace_${VERSION}_${platform/\//_}
  echo "building $name"
  mkdir -p "dist/$name"
  GOOS=${platform%/*} GOARCH=${platform#*/} scripts/build-release.sh "dist/$name/headrace"
  cp -R LICENSE ./*.md docs examples "dist/$name"
  cp gateway/web/dist/assets/licenses.txt "dist/$name/CONSOLE-LICENSES.txt"
  tar --create --gzip --owner=0 --group=0 --numeric-owner --file "dist/$name.tar.gz" --directory dist "$name"
  rm -r "dist/$name"
done

cd dist
if command -v sha256sum >/dev/null; then sum=(sha256sum); else sum=(shasum -a 256); fi
"${sum[@]}" -- *.tar.gz | tee checksums.txt
