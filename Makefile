export CGO_ENABLED := 0

GENERATORS := bin/buf bin/protodeps bin/protoc-gen-go bin/protoc-gen-go-grpc bin/protoc-gen-grpc-gateway bin/protoc-gen-openapiv2

.PHONY: build generate

build:
	go build -o bin/headrace ./cmd/headrace

generate: $(GENERATORS)
	scripts/generate.sh

bin/buf: PACKAGE := github.com/bufbuild/buf/cmd/buf
bin/golangci-lint: PACKAGE := github.com/golangci/golangci-lint/v2/cmd/golangci-lint
bin/protodeps: PACKAGE := ./protodeps
bin/protoc-gen-go: PACKAGE := google.golang.org/protobuf/cmd/protoc-gen-go
bin/protoc-gen-go-grpc: PACKAGE := google.golang.org/grpc/cmd/protoc-gen-go-grpc
bin/protoc-gen-grpc-gateway: PACKAGE := github.com/grpc-ecosystem/grpc-gateway/v2/protoc-gen-grpc-gateway
bin/protoc-gen-openapiv2: PACKAGE := github.com/grpc-ecosystem/grpc-gateway/v2/protoc-gen-openapiv2

$(GENERATORS) bin/golangci-lint: tools/go.mod
	cd tools && GOWORK=off go build -o ../$@ $(PACKAGE)
	@touch $@
