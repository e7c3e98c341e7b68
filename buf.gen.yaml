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
  - local: bin/protoc-gen-openapiv2
    out: gateway
    strategy: all
    opt:
      - allow_merge=true
      - merge_file_name=openapi
      - json_names_for_fields=false
      - disable_service_tags=false
      - omit_enum_default_value=true
