# A throw-away Apache Kafka and Redis, with Sleet and 50 simulated sensors: see docs/deploying.md.
# `ops/stack up` starts only the two servers, on free ports.
# The broker's settings mirror ops/lib/broker.properties.
name: sleet

x-sleet: &sleet
  build: {context: .., dockerfile: ops/Dockerfile}
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: on-failure
  environment:
    SLEET_BROKERS: kafka:9094
    SLEET_REDIS_URL: redis://redis:6379
    SLEET_API_ACT_TOKEN: ${SLEET_API_ACT_TOKEN:-}

services:
  kafka:
    image: apache/kafka:${KAFKA_VERSION:-4.1.1}
    ports:
      - 127.0.0.1:${KAFKA_PORT:-9092}:9092
    environment:
      CLUSTER_ID: ${KAFKA_CLUSTER_ID:-c2xlZXQtdGVzdC1zdGFjaw}
      KAFKA_HEAP_OPTS: -Xmx1G
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      # Containers reach the broker through INTERNAL: the published port exists only on the host.
      KAFKA_LISTENERS: HOST://:9092,CONTROLLER://:9093,INTERNAL://:9094
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:${KAFKA_PORT:-9092},INTERNAL://kafka:9094
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,CONTROLLER:PLAINTEXT,INTERNAL:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_OFFSETS_TOPIC_NUM_PARTITIONS: 2
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_TRANSACTION_STATE_LOG_NUM_PARTITIONS: 2
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_GROUP_MIN_SESSION_TIMEOUT_MS: 1000
      KAFKA_TRANSACTION_ABORT_TIMED_OUT_TRANSACTION_CLEANUP_INTERVAL_MS: 1000
      KAFKA_LOG_RETENTION_MS: -1

  redis:
    image: redis:7.4-alpine
    command: redis-server --appendonly yes --appendfsync everysec --maxmemory-policy noeviction --rdbcompression no
    ports:
      - 127.0.0.1:${REDIS_PORT:-6379}:6379

  # Fails, and is restarted, until the broker answers.
  topics:
    <<: *sleet
    command: [init, temperature]
    depends_on: [kafka]

  sleet:
    <<: *sleet
    command: [run, temperature]
    depends_on: [redis, topics]
    stop_grace_period: 30s
    ports:
      - 127.0.0.1:8080:8080

  simulator:
    <<: *sleet
    command: [simulate, temperature]
    depends_on: [topics]
