# dwell with Apache Kafka and Postgres, on one host. See docs/containers.md.
name: dwell

x-dwell: &dwell
  build: .
  restart: unless-stopped
  init: true
  stop_grace_period: 30s
  environment:
    DWELL_DATABASE_URL: postgresql://dwell@postgres/dwell
    PGPASSWORD: ${POSTGRES_PASSWORD:?Put POSTGRES_PASSWORD in .env}
    DWELL_KAFKA: kafka:9092
    DWELL_PUBLIC_URL: ${DWELL_PUBLIC_URL:-http://127.0.0.1:8000}
    DWELL_RETRAIN_EVERY: ${DWELL_RETRAIN_EVERY:-1d}
    DWELL_TRUSTED_PROXIES: 172.29.0.0/24
  depends_on:
    postgres: { condition: service_healthy }
    kafka: { condition: service_healthy }

services:
  gateway:
    image: nginx:1.28-alpine
    restart: unless-stopped
    ports: ["127.0.0.1:8000:8000"] # put your HTTPS proxy in front
    volumes: ["./deploy/compose-nginx.conf:/etc/nginx/conf.d/default.conf:ro"]
    depends_on: [web, collector]

  web:
    <<: *dwell

  collector:
    <<: *dwell
    command: [collect, --host, 0.0.0.0]
    deploy: { replicas: 2 }

  worker:
    <<: *dwell
    command: [worker, --host, 0.0.0.0, --port, "8000"]
    deploy: { replicas: 2 }

  trainer:
    <<: *dwell
    profiles: [gpu]
    build: { context: ., args: { CUDA: "1" } }
    command: [trainer, --every, 1h]
    healthcheck: { disable: true }
    shm_size: 1gb
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: all, capabilities: [gpu] }]

  postgres:
    image: postgres:18
    restart: unless-stopped
    command: [postgres, -c, shared_buffers=1GB, -c, max_wal_size=4GB, -c, max_connections=200,
      -c, log_min_error_statement=panic, -c, log_error_verbosity=terse]
    shm_size: 1gb
    environment:
      POSTGRES_USER: dwell
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, dwell]
      interval: 5s
      retries: 20

  kafka:
    image: apache/kafka:3.9.1
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      # One broker has no replica to rely on, so each write goes to disk before it is answered.
      KAFKA_LOG_FLUSH_INTERVAL_MESSAGES: 1
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:9092", --list]
      interval: 15s
      timeout: 15s
      retries: 10

networks:
  default:
    ipam: { config: [{ subnet: 172.29.0.0/24 }] }

volumes:
  postgres:
  kafka:
