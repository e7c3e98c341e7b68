postgresql: {url: {value: "postgres://headrace:password@db.example/headrace"}}
nats: {url: {value: "nats://nats.example:4222"}}
s3:
  url: s3://files/headrace
  accessKeyId: {value: id}
  secretAccessKey: {value: secret}
qdrant: {url: "https://qdrant.example:6334", apiKey: {value: key}}
previousEncryptionKeys: {value: "0000000000000000000000000000000000000000000000000000000000000000"}
models: {default: openai/gpt-4o-mini, existingSecret: providers}
dueRuns: {scaler: hpa}
ingress:
  className: public
  http: {host: api.example, tlsSecret: api}
  grpc: {host: grpc.example, annotations: {protocol: grpc}}
monitoring: {dashboard: {enabled: true}}
