# gfxkiln on one machine. docs/operations.md says how to make .env and signing-key.pem beside this file.
name: gfxkiln

x-worker: &worker
  restart: unless-stopped
  init: true
  stop_grace_period: 30m
  depends_on: [server]
  environment:
    GFXKILN_URL: http://server:8080
    GFXKILN_TOKEN: ${WORKER_TOKEN:?}
  networks: [workers]
  # Bubblewrap makes namespaces and mounts /proc, which the default profiles forbid.
  security_opt: [seccomp=unconfined, apparmor=unconfined, systempaths=unconfined]

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: gfxkiln
      POSTGRES_PASSWORD: ${DB_PASSWORD:?}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=gfxkiln]
      interval: 2s
      retries: 60

  minio:
    image: minio/minio:RELEASE.2025-01-20T14-49-07Z
    restart: unless-stopped
    command: [server, /data]
    environment:
      MINIO_ROOT_USER: gfxkiln
      MINIO_ROOT_PASSWORD: ${S3_SECRET:?}
    volumes: [minio:/data]

  kafka:
    image: apache/kafka:4.1.2
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: [kafka:/var/lib/kafka/data]

  server:
    image: gfxkiln:0.1.0
    build: {context: .., dockerfile: deploy/Containerfile}
    restart: unless-stopped
    init: true
    depends_on:
      postgres: {condition: service_healthy}
      minio: {condition: service_started}
    ports: ["127.0.0.1:8080:8080"]
    networks: [default, workers]
    environment:
      GFXKILN_DB_URL: jdbc:postgresql://postgres:5432/gfxkiln
      GFXKILN_DB_USER: gfxkiln
      GFXKILN_DB_PASSWORD: ${DB_PASSWORD:?}
      GFXKILN_S3_ENDPOINT: http://minio:9000
      GFXKILN_S3_ACCESS_KEY: gfxkiln
      GFXKILN_S3_SECRET_KEY: ${S3_SECRET:?}
      GFXKILN_KAFKA_BOOTSTRAP: kafka:9092
      GFXKILN_ADMIN_TOKEN: ${ADMIN_TOKEN:?}
      GFXKILN_WORKER_TOKEN: ${WORKER_TOKEN:?}
      GFXKILN_SIGNING_KEY_FILE: /run/secrets/signing-key
    secrets: [signing-key]
    volumes: [server:/var/lib/gfxkiln]

  worker:
    <<: *worker
    image: gfxkiln:0.1.0
    command: [worker, --name=compile, --import, --drain-seconds=1740]
    volumes: [worker:/var/lib/gfxkiln]

  gpu-worker:
    <<: *worker
    profiles: [gpu]
    image: gfxkiln-rocm:0.1.0
    build: {context: .., dockerfile: deploy/Containerfile.rocm}
    command: [worker, --name=gpu, --no-compile, --drain-seconds=1740]
    devices: [/dev/kfd, /dev/dri]
    group_add: [video, "${RENDER_GROUP:-109}"]
    volumes: [gpu-worker:/var/lib/gfxkiln]

networks:
  workers:

secrets:
  signing-key: {file: signing-key.pem}

volumes:
  postgres:
  minio:
  kafka:
  server:
  worker:
  gpu-worker:
