# One broker, the scheduler, the gateway and two executors. From the host, the log is kafka://127.0.0.1:9092, and the
# dashboard is at http://127.0.0.1:8470. For a token: docker compose exec gateway moorage token create NAME --role admin
name: moorage

x-moorage: &moorage
  build:
    context: .
    dockerfile: deploy/Dockerfile
  environment:
    MOORAGE_LOG: kafka://kafka:19092
    MOORAGE_CLUSTER: ${MOORAGE_CLUSTER:-moorage}
    # With a secret of 16 bytes or more, `moorage logs` reaches tasks through the gateway.
    MOORAGE_OUTPUT_SECRET: ${MOORAGE_OUTPUT_SECRET:-}
    MOORAGE_SERVE_OUTPUT: ${MOORAGE_OUTPUT_SECRET:+0.0.0.0:8471}
  depends_on:
    kafka:
      condition: service_healthy
  restart: unless-stopped
  init: true # Reaps what tasks leave behind.
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

# The image runs as the user moorage. With `user: root`, an executor also needs --user or --allow-root.
x-executor: &executor
  <<: *moorage
  stop_grace_period: 40s # Longer than a task's default grace.

services:
  kafka:
    image: apache/kafka:4.4.0
    ports:
      # Whoever reaches the broker can run commands on the executors.
      - 127.0.0.1:${MOORAGE_KAFKA_PORT:-9092}:9092
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: CONTAINERS
      KAFKA_LISTENERS: HOST://:9092,CONTAINERS://:19092,CONTROLLER://127.0.0.1:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:${MOORAGE_KAFKA_PORT:-9092},CONTAINERS://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,CONTAINERS:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
    volumes:
      - kafka:/var/lib/kafka/data
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 15s
      timeout: 15s
      start_period: 60s
    restart: unless-stopped

  scheduler:
    <<: *moorage
    command: [moorage, scheduler]

  gateway:
    <<: *moorage
    command: [moorage, gateway, --host, 0.0.0.0, --allow-host, gateway]
    ports:
      - 127.0.0.1:${MOORAGE_GATEWAY_PORT:-8470}:8470
    volumes:
      - gateway:/home/moorage # Has the tokens.
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as it; it.urlopen('http://127.0.0.1:8470/readyz')"]
      interval: 15s

  # Each would find the whole host's CPUs and memory, so each is told its share.
  node-1:
    <<: *executor
    command: [moorage, executor, process, --node, node-1, --address, node-1, --resources, "cpu=2,memory=2Gi"]
    volumes:
      - node-1:/home/moorage # Has the state folder, by which a new container takes the node over at once.

  node-2:
    <<: *executor
    command: [moorage, executor, process, --node, node-2, --address, node-2, --resources, "cpu=2,memory=2Gi"]
    volumes:
      - node-2:/home/moorage

volumes:
  kafka:
  gateway:
  node-1:
  node-2:
