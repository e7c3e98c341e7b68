# The stores of the evaluation profile. `secrets` maps variables to keys of its Secret, and `data` is the folder that lasts.
postgresql:
  user: 70
  port: 5432
  clients: [migrate, flow-registry, model-gateway, retrieval, executor]
  data: /var/lib/postgresql
  scratch: [/tmp, /var/run/postgresql]
  env: {POSTGRES_USER: headrace}
  secrets: {POSTGRES_PASSWORD: postgresql-password}
  container:
    args: [postgres, -c, max_connections=200]
    readinessProbe:
      exec: {command: [pg_isready, --host=127.0.0.1, --username=headrace]}
      timeoutSeconds: 5
nats:
  user: 1000
  port: 4222
  clients: [executor]
  scratch: [/tmp]
  secrets: {TOKEN: nats-token}
  container:
    command: [nats-server]
    args: [--jetstream, --store_dir=/tmp, --auth=$(TOKEN)]
    readinessProbe:
      tcpSocket: {port: 4222}
s3:
  user: 1000
  port: 8333
  clients: [executor]
  data: /data
  scratch: [/tmp]
  env: {WEED_MASTER_VOLUME_GROWTH_COPY_1: "1"}
  secrets: {AWS_ACCESS_KEY_ID: s3-access-key-id, AWS_SECRET_ACCESS_KEY: s3-secret-access-key}
  container:
    command: [weed]
    # Only the S3 port asks for a key, so the others stay on loopback.
    args: [-logtostderr, server, -dir=/data, -ip=127.0.0.1, -ip.bind=127.0.0.1, -master.peers=none, -master.telemetry=false,
      -master.volumeSizeLimitMB=256, -volume.max=16, -s3, -s3.ip.bind=0.0.0.0, -s3.port.iceberg=0]
    # The server has no setting that makes a bucket.
    startupProbe:
      exec:
        command:
          - sh
          - -c
          - >-
            ask() { echo "$1" | weed shell -master=127.0.0.1:9333; };
            ask s3.bucket.list | grep -q headrace || { ask 's3.bucket.create -name headrace'; false; }
      periodSeconds: 5
      timeoutSeconds: 20
      failureThreshold: 60
    readinessProbe:
      tcpSocket: {port: 8333}
qdrant:
  user: 1000
  port: 6334
  clients: [retrieval]
  data: /qdrant/storage
  scratch: [/tmp, /qdrant/snapshots]
  env: {QDRANT__TELEMETRY_DISABLED: "true", QDRANT_INIT_FILE_PATH: /tmp/initialized}
  secrets: {QDRANT__SERVICE__API_KEY: qdrant-api-key}
  container:
    readinessProbe:
      httpGet: {path: /readyz, port: 6333}
