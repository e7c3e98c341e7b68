# scripts/generate.sh gives this the protos without their custom options.
version: v2
clean: true
plugins:
  - local: [.cache/node/bin/node, .cache/clients/es/bin/protoc-gen-es]
    out: clients/typescript/src/gen
    strategy: all
    opt: [target=ts, import_extension=js]
