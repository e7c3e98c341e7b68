#!/usr/bin/env bash
# Installs the programs that the tests and benchmarks start, under .cache/.
# What is already installed is left alone.
#
# Usage: scripts/setup-servers.sh [all|postgres|sandbox|mysql|grpcurl|seaweedfs|valkey|prometheus|python|mcp|schemathesis|mermaid|oidc|clients|node|chromium|kubernetes|llama|litellm|langgraph|langflow|presidio]...
set -euo pipefail
umask 022

scripts=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd -P)
cache=$(dirname "$scripts")/.cache
model=HuggingFaceTB/SmolLM2-135M-Instruct

fail() {
  echo "setup-servers: $*" >&2
  exit 1
}

# installed NAME SPEC... succeeds if .cache/NAME holds exactly these packages.
installed() {
  local stamp=$cache/$1/.installed
  shift
  [[ -f $stamp && $(<"$stamp") == "$*" ]]
}

# create PREFIX SPEC... makes a conda environment, replacing an older or unfinished one.
create() {
  local prefix=$1
  shift
  command -v micromamba >/dev/null ||
    fail "needs micromamba: install it (https://mamba.readthedocs.io, or 'brew install micromamba') and run this again"
  echo "installing $*"
  rm -rf "$prefix"
  micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@"
  echo "$*" >"$prefix/.installed"
}

# ensure NAME SPEC... installs packages in .cache/NAME unless they are there.
ensure() {
  installed "$@" || create "$cache/$1" "${@:2}"
}

# ensure_npm NAME SPEC... is ensure for npm's packages.
ensure_npm() {
  setup_node
  installed "$@" && return
  PATH=$cache/node/bin:$PATH npm install --silent --ignore-scripts --no-audit --no-fund --prefix "$cache/$1" "${@:2}"
  ln -sfn node_modules/.bin "$cache/$1/bin"
  echo "${@:2}" >"$cache/$1/.installed"
}

# open_to_all DIR succeeds if any user may enter DIR.
open_to_all() {
  [[ -n $(find "$1" -maxdepth 0 -perm -o+x) ]] || return 1
  [[ $1 == / ]] || open_to_all "$(dirname "$1")"
}

# ensure_public NAME SPEC... is ensure for programs that root's tests run as nobody. If that user
# cannot enter this checkout, they go to /var/tmp and .cache holds a link.
ensure_public() {
  local outside
  if ((EUID != 0)) || open_to_all "$cache"; then
    ensure "$@"
  elif [[ ! -L $cache/$1 ]] || ! installed "$@"; then
    outside=$(mktemp -d "/var/tmp/headrace-$1.XXXXXX")
    chmod 755 "$outside"
    create "$outside/env" "${@:2}"
    rm -rf "${cache:?}/$1"
    ln -s "$outside/env" "$cache/$1"
  fi
}

setup_node() {
  ensure node nodejs=22
}

# The browser for the console's tests. It is the one program that comes from the system, since it needs the system's libraries and fonts.
setup_chromium() {
  [[ -z ${HEADRACE_CHROMIUM-} && -z $(type -P chromium chromium-browser google-chrome) ]] || return 0
  if ((EUID != 0)) || ! command -v apt-get >/dev/null; then
    fail "needs Chromium: install it (on Debian, 'sudo apt-get install chromium'), or set HEADRACE_CHROMIUM to its path"
  fi
  echo "installing chromium"
  apt-get update --quiet=2
  DEBIAN_FRONTEND=noninteractive apt-get install --quiet=2 --yes --no-install-recommends chromium fonts-dejavu-core >/dev/null
}

setup_postgres() {
  ensure_public postgres postgresql=18 pgvector=0.8
}

setup_mysql() {
  ensure mysql mysql-server=9.6
}

setup_sandbox() {
  [[ $(uname) == Linux ]] || return 0
  ensure_public sandbox bubblewrap=0.11 python=3.12 pip nodejs=22
}

setup_grpcurl() {
  ensure grpcurl grpcurl=1.9
}

setup_seaweedfs() {
  ensure seaweedfs seaweedfs=4.18
}

setup_prometheus() {
  ensure prometheus prometheus=2.34
}

setup_valkey() {
  ensure valkey valkey-server=9.1
}

# The API server that the chart is installed into, its store, Helm, and Compose, which checks compose.yaml.
setup_kubernetes() {
  ensure kubernetes kubernetes-server=1.34 etcd kubernetes-helm=4.2 docker-compose
}

# gguf and numpy are for the model's conversion; openai is the client that the OpenAI-compatible API is tested with.
setup_python() {
  ensure python python=3.14 jinja2=3.1 pyyaml=6 gguf=0.17 numpy=2 openai=2
}

# The official MCP SDK for Python, of which conda-forge has only version 1, and the official conformance suite.
setup_mcp() {
  local sdk=mcp==2.4.1 suite=@modelcontextprotocol/conformance@0.2.0-alpha.12
  setup_python
  "$cache/python/bin/python" -m pip install --quiet --disable-pip-version-check --root-user-action=ignore "$sdk"
  ensure_npm mcp-conformance "$suite"
}

# The fuzzer that the REST API is tested with. It lies a folder deeper, so that tests do not take its Python for theirs.
setup_schemathesis() {
  ensure peers/schemathesis python=3.12 pip
  "$cache/peers/schemathesis/bin/python" -m pip install --quiet --disable-pip-version-check --root-user-action=ignore schemathesis==4.32.5
}

# Mermaid's own parser, and the DOM that it cleans labels with.
setup_mermaid() {
  ensure_npm mermaid mermaid@11.12.0 jsdom@26.1.0
}

# An OpenID Connect server.
setup_oidc() {
  ensure_npm oidc oidc-provider@9.13.3
}

# What generates, checks and packs the Python and TypeScript clients, on the oldest Python and Node.js that they support.
setup_clients() {
  local pins=$scripts/../clients/python/requirements-dev.txt tools=$cache/clients/python
  ensure clients/python python=3.11 pip
  if ! cmp -s "$pins" "$tools/.requirements"; then
    "$tools/bin/python" -m pip install --quiet --disable-pip-version-check --root-user-action=ignore --requirement "$pins"
    cp "$pins" "$tools/.requirements"
  fi
  ensure_npm clients/es @bufbuild/protoc-gen-es@2.17.0
}

# A peer of the benchmarks, and no part of "all". It lies a folder deeper, where tests do not look for programs.
# The packages after litellm are what its proxy imports; conda-forge lacks one of them.
setup_litellm() {
  ensure peers/litellm python=3.12 litellm=1.82.6 fastapi uvicorn uvloop httptools orjson backoff pyyaml \
    apscheduler pyjwt python-multipart cryptography pynacl websockets email-validator boto3 redis-py rich mcp pip
  "$cache/peers/litellm/bin/python" -m pip install --quiet --disable-pip-version-check --root-user-action=ignore 'fastapi-sso==0.16.*'
}

# Another peer of the benchmarks. Its packages come from PyPI, as its users get them.
setup_langgraph() {
  ensure peers/langgraph python=3.12 pip
  "$cache/peers/langgraph/bin/python" -m pip install --quiet --disable-pip-version-check --root-user-action=ignore \
    --requirement "$scripts/peers/langgraph/requirements.txt"
}

# Another, of about 2 GB. pip takes very long to resolve it.
setup_langflow() {
  ensure peers/langflow python=3.12 uv
  "$cache/peers/langflow/bin/uv" pip install --quiet --compile-bytecode --python "$cache/peers/langflow/bin/python" \
    --requirement "$scripts/peers/langflow/requirements.txt"
}

# What the corpus test of retrieval runs its embedding model with. No part of "all".
setup_minilm() {
  setup_python
  "$cache/python/bin/python" -m pip install --quiet --disable-pip-version-check --root-user-action=ignore onnxruntime==1.32.0 tokenizers==0.22.2
}

# The peer of the guardrail's detectors, in the benchmarks and the corpus test. It needs no spaCy model.
setup_presidio() {
  ensure peers/presidio python=3.12 pip
  "$cache/peers/presidio/bin/python" -m pip install --quiet --disable-pip-version-check --root-user-action=ignore \
    --requirement "$scripts/peers/presidio/requirements.txt"
}

# The model is converted from its publisher's safetensors weights.
setup_llama() {
  local gguf=$cache/models/${model#*/}.gguf download=$cache/models/download file
  ensure llama 'llama.cpp=9222=cpu*'
  [[ ! -f $gguf ]] || return 0
  setup_python
  echo "fetching $model"
  mkdir -p "$download"
  for file in config.json tokenizer.json tokenizer_config.json model.safetensors; do
    curl --fail --silent --show-error --location --retry 3 --output "$download/$file" \
      "${HF_ENDPOINT:-https://huggingface.co}/$model/resolve/main/$file"
  done
  "$cache/python/bin/python" "$scripts/smollm_to_gguf.py" "$download" "$download/model.gguf"
  mv "$download/model.gguf" "$gguf"
  rm -rf "$download"
}

mkdir -p "$cache"
for target in "${@:-all}"; do
  case $target in
    postgres) setup_postgres ;;
    mysql) setup_mysql ;;
    sandbox) setup_sandbox ;;
    grpcurl) setup_grpcurl ;;
    seaweedfs) setup_seaweedfs ;;
    valkey) setup_valkey ;;
    prometheus) setup_prometheus ;;
    python) setup_python ;;
    mcp) setup_mcp ;;
    schemathesis) setup_schemathesis ;;
    mermaid) setup_mermaid ;;
    oidc) setup_oidc ;;
    clients) setup_clients ;;
    node) setup_node ;;
    chromium) setup_chromium ;;
    kubernetes) setup_kubernetes ;;
    llama) setup_llama ;;
    minilm) setup_minilm ;;
    litellm) setup_litellm ;;
    langgraph) setup_langgraph ;;
    langflow) setup_langflow ;;
    presidio) setup_presidio ;;
    all)
      setup_postgres
      setup_mysql
      setup_sandbox
      setup_grpcurl
      setup_seaweedfs
      setup_valkey
      setup_prometheus
      setup_python
      setup_mcp
      setup_schemathesis
      setup_mermaid
      setup_oidc
      setup_clients
      setup_chromium
      setup_kubernetes
      setup_llama
      ;;
    *) fail "no target \"$target\"; choose from all, postgres, sandbox, mysql, grpcurl, seaweedfs, valkey, prometheus, python, mcp, schemathesis, mermaid, oidc, clients, node, chromium, kubernetes, llama, minilm, litellm, langgraph, langflow and presidio" ;;
  esac
done
