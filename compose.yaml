# Every service in one container, on PostgreSQL and NATS. docs/kubernetes.md says how to start it.
name: headrace

services:
  headrace:
    build: {context: ., target: sandbox}
    image: headrace-sandbox
    command: [serve, "--http-addr=:8080", "--grpc-addr=:9090", --sandbox-required, --sandbox-cache-dir=/var/tmp/packages]
    # .env also carries HEADRACE_MODEL, the providers' keys and any other setting.
    env_file: [{path: .env, required: false}]
    environment:
      HEADRACE_DATABASE_URL: postgres://headrace:${POSTGRES_PASSWORD:?put it in .env, from openssl rand -hex 32}@postgres/headrace?sslmode=disable
      HEADRACE_NATS_URL: nats://nats:4222
      HEADRACE_ENCRYPTION_KEY: ${HEADRACE_ENCRYPTION_KEY:?put it in .env, from openssl rand -hex 32}
      HEADRACE_ADMIN_KEY: ${HEADRACE_ADMIN_KEY:?put it in .env, from openssl rand -hex 32}
      GOMEMLIMIT: 2GiB
    ports: ["127.0.0.1:8080:8080", "127.0.0.1:9090:9090"]
    mem_limit: 6g
    read_only: true
    tmpfs: [/tmp]
    volumes: ["packages:/var/tmp"]
    cap_drop: [ALL]
    # bubblewrap makes namespaces and mounts its own /proc, which Docker's defaults forbid.
    security_opt: ["no-new-privileges:true", seccomp=unconfined, apparmor=unconfined, systempaths=unconfined]
    healthcheck:
      test: [CMD, python3, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8080/readyz')"]
      interval: 10s
    stop_grace_period: 40s
    restart: unless-stopped
    depends_on:
      postgres: {condition: service_healthy}
      nats: {condition: service_started}

  postgres:
    image: postgres:18-alpine
    environment:
      POSTGRES_USER: headrace
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put it in .env, from openssl rand -hex 32}
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=headrace]
      interval: 2s
      retries: 30
    restart: unless-stopped

  nats:
    image: nats:2-alpine
    command: [--jetstream]
    restart: unless-stopped

volumes:
  postgres:
  packages:
