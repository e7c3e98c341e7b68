export CGO_ENABLED := 0

GENERATORS := bin/buf bin/protodeps bin/protoc-gen-go bin/protoc-gen-go-grpc bin/protoc-gen-grpc-gateway

.PHONY: build dist test test-all test-corpus lint generate check-generated bench chaos fuzz

build:
	go build -o bin/headrace ./cmd/headrace

# Archives and checksums in dist/. VERSION and PLATFORMS, such as linux/amd64, are optional.
dist:
	scripts/dist.sh $(PLATFORMS)

# Needs only Go. Tests that need another program are skipped and listed.
test:
	HEADRACE_TEST_GO_ONLY=1 go run ./scripts/test ./...

# Installs the real servers into .cache, and allows no skip.
test-all:
	scripts/setup-servers.sh all
	HEADRACE_TEST_ALL=1 go run ./scripts/test ./...
	$(MAKE) test-console

# Checks the product against data that is not in the repository, in the folder HEADRACE_CORPUS.
test-corpus:
	@test -d "$(HEADRACE_CORPUS)" || { echo "set HEADRACE_CORPUS to the folder that holds the data"; exit 1; }
	scripts/setup-servers.sh presidio
	HEADRACE_CORPUS="$(abspath $(HEADRACE_CORPUS))" go test -tags corpus -run Corpus ./...

lint: bin/golangci-lint bin/buf lint-python lint-typescript lint-console
	bin/golangci-lint run ./...
	bin/buf lint

generate: $(GENERATORS)
	scripts/generate.sh

check-generated: $(GENERATORS)
	scripts/generate.sh --check

include clients/clients.mk
include gateway/web/console.mk

bench:
	scripts/setup-servers.sh postgres sandbox litellm langgraph langflow presidio
	go run ./scripts/bench $(BENCH)

# Runs flows while it kills, freezes and wipes what they run on. SEED repeats an order of faults.
chaos:
	scripts/setup-servers.sh postgres sandbox
	HEADRACE_TEST_ALL=1 go test ./e2e/chaos -v -count=1 -timeout=30m -run TestRunsSurviveFaults -full -seed=$(or $(SEED),1)

# Runs each Fuzz function in turn, for FUZZTIME (30s).
fuzz:
	scripts/fuzz.sh

bin/buf: PACKAGE := github.com/bufbuild/buf/cmd/buf
bin/golangci-lint: PACKAGE := github.com/golangci/golangci-lint/v2/cmd/golangci-lint
bin/protodeps: PACKAGE := ./protodeps
bin/protoc-gen-go: PACKAGE := google.golang.org/protobuf/cmd/protoc-gen-go
bin/protoc-gen-go-grpc: PACKAGE := google.golang.org/grpc/cmd/protoc-gen-go-grpc
bin/protoc-gen-grpc-gateway: PACKAGE := github.com/grpc-ecosystem/grpc-gateway/v2/protoc-gen-grpc-gateway

$(GENERATORS) bin/golangci-lint: tools/go.mod
	cd tools && GOWORK=off go build -o ../$@ $(PACKAGE)
	@touch $@
