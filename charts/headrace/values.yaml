# The production profile. It needs postgresql.url and nats.url; docs/kubernetes.md is the manual.
#
# A credential is either a `value`, which the chart puts in a Secret, or a `key` of an `existingSecret`.

fullnameOverride: ""
clusterDomain: cluster.local

# Build both images from the Dockerfile. The tag is the chart's appVersion if empty; a digest takes its place.
image: {repository: headrace, tag: "", digest: "", pullPolicy: IfNotPresent}
imagePullSecrets: []

# Flags of `headrace serve` for every service, without their dashes, such as retention, oidc-issuer,
# otlp-endpoint or egress-allow. docs/settings.md lists them.
settings:
  log-format: json

postgresql:
  # postgres://USER:PASSWORD@HOST/DATABASE?sslmode=verify-full
  url: {value: "", existingSecret: "", key: url}
  # The authority that signed the server's certificate, if it is not a public one.
  ca: {existingSecret: "", key: ca.crt}

nats:
  url: {value: "", existingSecret: "", key: url}
  ca: {existingSecret: "", key: ca.crt}
  creds: {existingSecret: "", key: nats.creds}

s3:
  # s3://BUCKET/PREFIX?region=NAME&endpoint=URL. Without it, files stay in PostgreSQL.
  url: ""
  # Omit both to use the identity of services.executor.serviceAccount.
  accessKeyId: {value: "", existingSecret: "", key: AWS_ACCESS_KEY_ID}
  secretAccessKey: {value: "", existingSecret: "", key: AWS_SECRET_ACCESS_KEY}

qdrant:
  # The gRPC port, such as https://HOST:6334: the store of new knowledge bases. Without it, vectors stay in PostgreSQL.
  url: ""
  apiKey: {value: "", existingSecret: "", key: api-key}

# These two are generated once if they are not given.
encryptionKey: {value: "", existingSecret: "", key: encryption-key}
adminKey: {value: "", existingSecret: "", key: admin-key}
# Keys that still decrypt during a rotation, with commas between.
previousEncryptionKeys: {value: "", existingSecret: "", key: previous-encryption-keys}

models:
  # The model of nodes that name none, such as openai/gpt-4o-mini.
  default: ""
  # A Secret of variables such as OPENAI_API_KEY, for the model gateway alone.
  existingSecret: ""
  # The text of a --model-prices file.
  prices: ""

internalTLS:
  # generated: Helm makes an authority and a certificate for each service, once.
  # certManager: cert-manager issues and renews them.
  # existing: each service has its own Secret, services.NAME.tlsSecret, with tls.crt, tls.key and ca.crt.
  source: generated
  # For certManager, an issuer that fills in ca.crt. Without one, the chart makes an authority for this release.
  issuerRef: {}

# TLS at the gateway itself: a Secret with tls.crt and tls.key, or a certificate from cert-manager.
publicTLS:
  existingSecret: ""
  issuerRef: {}
  dnsNames: []

# The Service through which clients reach the gateway.
service: {type: ClusterIP, httpPort: 8080, grpcPort: 9090, annotations: {}}

# An Ingress is made for each API that has a host. They are two since controllers choose the protocol by annotation.
ingress:
  className: ""
  http: {host: "", tlsSecret: "", annotations: {}}
  grpc: {host: "", tlsSecret: "", annotations: {}}

sandbox:
  image: {repository: headrace-sandbox, tag: "", digest: "", pullPolicy: IfNotPresent}
  # An existing namespace for the sandbox alone, so that the release's own can enforce `restricted`.
  namespace: ""
  # Gives the pod a user namespace and an unmasked /proc, without which bubblewrap cannot mount its own.
  userNamespace: true
  # A runtime with a kernel of its own. Turn userNamespace off if the runtime lacks it.
  runtimeClassName: ""
  # The runtimes' default profiles forbid the namespaces and mounts that bubblewrap makes. Localhost profiles may allow them.
  seccompProfile: {type: Unconfined}
  appArmorProfile: {type: Unconfined}
  # Signs the ids of sessions, so that they outlast a renewed certificate. Generated once if it is not given.
  sessionKey: {value: "", existingSecret: "", key: session-key}
  # The room for installed dependencies.
  cacheSize: 10Gi

# A pod serves for preStopSeconds after it has left its Service, and then drains for up to drainSeconds.
shutdown: {preStopSeconds: 5, drainSeconds: 25}

migration:
  timeoutSeconds: 900
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {memory: 512Mi}

# What every service has, unless its entry under `services` differs.
defaults:
  # Used where autoscaling is off.
  replicas: 2
  autoscaling: {enabled: true, minReplicas: 2, maxReplicas: 10, cpuPercent: 70}
  maxUnavailable: 1
  resources:
    requests: {cpu: 250m, memory: 256Mi}
    limits: {memory: 1Gi}
  # GOMEMLIMIT, as a share of the memory limit.
  goMemoryPercent: 90
  # How strictly replicas are spread: ScheduleAnyway or DoNotSchedule.
  spread: {nodes: ScheduleAnyway, zones: ScheduleAnyway}
  # Where a service may connect beside DNS and its peers, as NetworkPolicy rules. The chart cannot know
  # the addresses of stores and providers, so this is anywhere.
  egress: [{}]
  nodeSelector: {}
  tolerations: []
  affinity: {}
  priorityClassName: ""
  podAnnotations: {}
  podLabels: {}

# An entry also takes settings, env, envFrom, volumes, volumeMounts, serviceAccount.annotations and tlsSecret.
# `defaults` takes none of those, so that no credential reaches the sandbox by accident.
services:
  flow-registry: {}
  model-gateway: {}
  retrieval:
    resources:
      requests: {memory: 512Mi}
      limits: {memory: 2Gi}
  guardrail: {}
  code-sandbox:
    # 4 executions and 8 sessions of 512 MiB fit in the limit, beside the server.
    settings: {sandbox-executions: 4, sandbox-sessions: 8}
    resources:
      requests: {cpu: 500m, memory: 1Gi}
      limits: {memory: 8Gi}
    goMemoryPercent: 10
    # Package indexes: public addresses only.
    egress:
      - to:
          - ipBlock: {cidr: 0.0.0.0/0, except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]}
          - ipBlock: {cidr: "2000::/3"}
        ports: [{port: 80}, {port: 443}]
  executor:
    autoscaling: {maxReplicas: 20}
    resources:
      requests: {cpu: 500m, memory: 512Mi}
      limits: {memory: 2Gi}
  gateway:
    egress: []

# Scales executors on headrace_runs_due as well as on CPU.
dueRuns:
  # none; hpa, for an external metric that an adapter serves; or keda.
  scaler: none
  perReplica: 50
  # For hpa: the labels that select the metric.
  matchLabels: {}
  # For keda: the address of Prometheus, and a TriggerAuthentication if it needs one.
  prometheusURL: ""
  authenticationRef: {}

networkPolicy:
  enabled: true
  # Who may call the gateway; anyone if empty.
  gatewayFrom: []
  # Who may read metrics; nobody if empty.
  metricsFrom:
    - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}
  # Rules that every service gets.
  extraEgress: []

# The first two need the Prometheus operator. The dashboard is a ConfigMap for Grafana's sidecar.
monitoring:
  serviceMonitor: {enabled: false, interval: 30s, labels: {}}
  alerts: {enabled: false, labels: {}}
  dashboard: {enabled: false, labels: {grafana_dashboard: "1"}}

# Single, unreplicated stores inside the release. values-evaluation.yaml turns them on.
evaluation:
  enabled: false
  storageClassName: ""
  storageSize: 5Gi
  images:
    postgresql: postgres:18-alpine
    nats: nats:2-alpine
    s3: chrislusf/seaweedfs:4.18
    qdrant: qdrant/qdrant:v1.17.0-unprivileged
