version: v2
inputs:
  - directory: proto
plugins:
  - local: bin/protoc-gen-go
    out: .
    opt: module=github.com/headrace-dev/headrace
  - local: bin/protoc-gen-go-grpc
    out: .
    opt: module=github.com/headrace-dev/headrace
  - local: bin/protoc-gen-grpc-gateway
    out: .
    opt: module=github.com/headrace-dev/headrace
