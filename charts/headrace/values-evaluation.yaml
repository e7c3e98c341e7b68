# One replica of each service, with a PostgreSQL, NATS, S3 server and Qdrant of its own. Nothing here survives a lost disk.
evaluation:
  enabled: true

defaults:
  replicas: 1
  autoscaling: {enabled: false}
  resources:
    requests: {cpu: 50m, memory: 128Mi}

services:
  retrieval:
    resources: {requests: {memory: 128Mi}}
  code-sandbox:
    resources: {requests: {cpu: 50m, memory: 256Mi}}
  executor:
    resources: {requests: {cpu: 50m, memory: 128Mi}}
