# onrecord on one machine. It has no default secrets: docs/production.md shows how to write .env.
name: onrecord

x-service: &service
  restart: unless-stopped
  logging: {driver: local}

x-probe: &probe
  interval: 5s
  timeout: 10s
  retries: 5
  start_period: 2m

x-postgres: &postgres
  <<: *service
  image: postgres:17.11-alpine
  command: [postgres, -c, max_connections=200]
  healthcheck:
    <<: *probe
    # Over TCP, because the server that runs the first set-up answers on the socket.
    test: [CMD, pg_isready, --host=127.0.0.1]

x-onrecord: &onrecord
  <<: *service
  build: .
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 45s
  networks: [default, store]
  volumes: ["models:/var/cache/onrecord"]
  # Any other setting, provider key or OTEL_* variable.
  env_file: [{path: .env, required: false}]
  environment:
    TEMPORAL_ADDRESS: temporal:7233
    TEMPORAL_NAMESPACE: onrecord
    ONRECORD_BUCKET: onrecord
    ONRECORD_KEY_BUCKET: onrecord-keys
    ONRECORD_LOCK_MODE: ${ONRECORD_LOCK_MODE:?choose COMPLIANCE or GOVERNANCE}
    ONRECORD_S3_ENDPOINT: http://store:8333
    ONRECORD_S3_REGION: us-east-1
    ONRECORD_S3_ACCESS_KEY: onrecord
    ONRECORD_S3_SECRET_KEY: ${STORE_SECRET_KEY:?see docs/production.md}
    ONRECORD_MASTER_KEY: ${ONRECORD_MASTER_KEY:?see docs/production.md}
    ONRECORD_DATABASE_URL: postgresql://onrecord:${DATABASE_PASSWORD:?see docs/production.md}@database/onrecord
    ONRECORD_WEB_URL: ${ONRECORD_WEB_URL:-http://127.0.0.1:${WEB_PORT:-8000}}
    ONRECORD_TEMPORAL_UI_URL: ${ONRECORD_TEMPORAL_UI_URL:-http://127.0.0.1:${UI_PORT:-8233}}

x-ready: &ready
  <<: *probe
  test:
    - CMD
    - python
    - -c
    - >-
      import http.client, sys; c = http.client.HTTPConnection("127.0.0.1", 8000);
      c.request("GET", "/readyz"); sys.exit(c.getresponse().status != 200)

services:
  server:
    <<: *onrecord
    command: [serve, --host=0.0.0.0, --port=8000]
    ports: ["${WEB_BIND:-127.0.0.1}:${WEB_PORT:-8000}:8000"]
    healthcheck: *ready
    depends_on:
      setup: {condition: service_completed_successfully}

  worker:
    <<: *onrecord
    command: [worker, --host=0.0.0.0, --health-port=8000, --metrics-port=9464]
    deploy:
      replicas: ${WORKERS:-2}
    healthcheck: *ready
    depends_on:
      setup: {condition: service_completed_successfully}

  # Creates the namespace, search attributes, buckets, keyring and tables, and then exits.
  setup:
    <<: *onrecord
    command: [doctor, --fix, --skip=worker, --wait=120]
    restart: "no"
    depends_on:
      temporal: {condition: service_healthy}
      store: {condition: service_healthy}
      database: {condition: service_healthy}

  database:
    <<: *postgres
    environment:
      POSTGRES_USER: onrecord
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD:?see docs/production.md}
    volumes: ["database:/var/lib/postgresql/data"]

  store:
    <<: *service
    image: chrislusf/seaweedfs:4.18
    # Only S3 checks credentials, so the master, volume and filer stay on the container's loopback.
    # S3's own gRPC port cannot, so the store has a network to which only onrecord belongs.
    command:
      - server
      - -dir=/data
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -disableHttp
      - -master.peers=none
      - -master.telemetry=false
      - -master.volumePreallocate=false
      - -master.volumeSizeLimitMB=256
      - -volume.max=0
      - -volume.preStopSeconds=0
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port=8333
      - -s3.port.iceberg=0
      - -s3.iam=false
      - -s3.allowDeleteBucketNotEmpty=false
    environment:
      AWS_ACCESS_KEY_ID: onrecord
      AWS_SECRET_ACCESS_KEY: ${STORE_SECRET_KEY:?see docs/production.md}
      WEED_MASTER_VOLUME_GROWTH_COPY_1: "1"
    networks: [store]
    volumes: ["store:/data"]
    healthcheck:
      <<: *probe
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]

  temporal:
    <<: *service
    image: temporalio/server:1.31.2
    environment:
      DB: postgres12
      POSTGRES_SEEDS: temporal-database
      POSTGRES_USER: temporal
      POSTGRES_PWD: ${TEMPORAL_DATABASE_PASSWORD:?see docs/production.md}
      BIND_ON_IP: 0.0.0.0
      NUM_HISTORY_SHARDS: "32" # Fixed for good by the first start.
      DYNAMIC_CONFIG_FILE_PATH: /etc/temporal/dynamic.yaml
      LOG_LEVEL: warn
    configs: [{source: temporal, target: /etc/temporal/dynamic.yaml}]
    healthcheck:
      <<: *probe
      test: [CMD, nc, -z, 127.0.0.1, "7233"]
    depends_on:
      temporal-schema: {condition: service_completed_successfully}

  # Creates or upgrades Temporal's tables, and then exits. Keep its tag the same as the server's.
  temporal-schema:
    <<: *service
    image: temporalio/admin-tools:1.31.2
    restart: "no"
    entrypoint: [sh, -euc]
    command:
      - |
        schema() {
          tool="temporal-sql-tool --plugin postgres12 --ep temporal-database -p 5432 -u temporal"
          $$tool --db "$$1" create
          $$tool --db "$$1" setup-schema -v 0.0
          $$tool --db "$$1" update-schema -d "/etc/temporal/schema/postgresql/v12/$$2/versioned"
        }
        schema temporal temporal
        schema temporal_visibility visibility
    environment:
      SQL_PASSWORD: ${TEMPORAL_DATABASE_PASSWORD:?see docs/production.md}
    depends_on:
      temporal-database: {condition: service_healthy}

  temporal-database:
    <<: *postgres
    environment:
      POSTGRES_USER: temporal
      POSTGRES_PASSWORD: ${TEMPORAL_DATABASE_PASSWORD:?see docs/production.md}
    volumes: ["temporal-database:/var/lib/postgresql/data"]

  # It has no sign-in, so it is read-only and on loopback. Payloads are decrypted by the server,
  # for a browser that is signed in there.
  temporal-ui:
    <<: *service
    image: temporalio/ui:2.52.1
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TEMPORAL_DEFAULT_NAMESPACE: onrecord
      TEMPORAL_DISABLE_WRITE_ACTIONS: "true"
      TEMPORAL_CODEC_ENDPOINT: ${ONRECORD_WEB_URL:-http://127.0.0.1:${WEB_PORT:-8000}}/codec
      TEMPORAL_CODEC_INCLUDE_CREDENTIALS: "true"
    ports: ["127.0.0.1:${UI_PORT:-8233}:8080"]
    healthcheck:
      <<: *probe
      test: [CMD, nc, -z, 127.0.0.1, "8080"]
    depends_on:
      temporal: {condition: service_healthy}

configs:
  temporal:
    # The default poll rate holds every turn that has an activity at 300 ms.
    content: |
      history.transferProcessorMaxPollRPS: [{value: 10000}]
      frontend.enableServerVersionCheck: [{value: false}]

networks:
  store: {internal: true}

volumes:
  database:
  models:
  store:
  temporal-database:
