# COVERSET_TOKEN=$(openssl rand -hex 16) docker compose up --build
# Add `--profile monitoring` before `up` for Prometheus and Grafana. Every port is on loopback only.
name: coverset

services:
  kafka:
    image: apache/kafka:4.1.0
    ports:
      - 127.0.0.1:9092:9092
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_LISTENERS: HOST://:9092,CONTAINERS://:19092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,CONTAINERS://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,CONTAINERS:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: CONTAINERS
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
    volumes:
      - kafka:/var/lib/kafka/data
    healthcheck:
      test: /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:19092 --list
      interval: 15s
      timeout: 15s
      retries: 10

  traffic:
    build: .
    command: demo --brokers kafka:19092 --traffic-only
    depends_on:
      kafka:
        condition: service_healthy

  coverset:
    build: .
    command: run --brokers kafka:19092 --host 0.0.0.0 --port 8080
    environment:
      COVERSET_TOKEN: ${COVERSET_TOKEN:?set it to a long random secret, which guards the monitor}
    ports:
      - 127.0.0.1:8080:8080
    volumes:
      - coverset:/var/lib/coverset
    depends_on:
      - traffic
    # The service exits until the traffic has created the input topics.
    restart: on-failure
    stop_grace_period: 30s

  prometheus:
    profiles: [monitoring]
    image: prom/prometheus:v3.5.0
    ports:
      - 127.0.0.1:9090:9090
    volumes:
      - ./config/prometheus:/etc/prometheus:ro
    secrets:
      - coverset_token

  grafana:
    profiles: [monitoring]
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${COVERSET_TOKEN}
    ports:
      - 127.0.0.1:3000:3000
    volumes:
      - ./config/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./config/grafana/dashboards:/var/lib/grafana/dashboards:ro
    depends_on:
      - prometheus

secrets:
  coverset_token:
    environment: COVERSET_TOKEN

volumes:
  kafka:
  coverset:
