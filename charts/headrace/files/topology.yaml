# What each service calls, and the flag that gives its address to others. A test compares this with the binary's own table.
# `reads` lists the credentials that its pods get.
flow-registry:
  flag: registry-addr
  calls: []
  reads: [database-url, encryption-key, previous-encryption-keys, admin-key]
model-gateway:
  flag: model-gateway-addr
  calls: [flow-registry]
  reads: [database-url]
retrieval:
  flag: retrieval-addr
  calls: [flow-registry, model-gateway]
  reads: [database-url, qdrant-api-key]
guardrail:
  flag: guardrail-addr
  calls: [flow-registry, model-gateway, retrieval]
  reads: []
code-sandbox:
  flag: sandbox-addr
  # A replica passes a session's calls to the one that holds it.
  calls: [flow-registry, code-sandbox]
  reads: [sandbox-session-key]
executor:
  flag: executor-addr
  calls: [flow-registry, model-gateway, retrieval, guardrail, code-sandbox]
  reads: [database-url, nats-url, s3-access-key-id, s3-secret-access-key]
gateway:
  calls: [flow-registry, model-gateway, retrieval, guardrail, code-sandbox, executor]
  reads: []
