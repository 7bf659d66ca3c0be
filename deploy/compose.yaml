# A secured cluster on one machine, with Prometheus and Grafana. docs/deployment.md describes it.
name: tilewire

x-tilewire: &tilewire
  image: ${TILEWIRE_IMAGE:-tilewire}
  pull_policy: never # The first service builds it.
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  depends_on:
    credentials: {condition: service_completed_successfully}
  logging: &logging
    driver: json-file
    options: {max-size: 10m, max-file: "3"}

x-worker: &worker
  <<: *tilewire
  entrypoint: [tilewire, worker, "--server=coordinator:7470", "--listen=0.0.0.0:7471",
               "--metrics-listen=0.0.0.0:9471", --socket-dir=/run/tilewire, --log-format=json]
  environment:
    TILEWIRE_CREDENTIALS: /etc/tilewire/credentials/worker
    TILEWIRE_SOCKET_GROUP: compose
  volumes:
    - worker-credentials:/etc/tilewire/credentials/worker:ro
    - sockets:/run/tilewire
  stop_grace_period: 15s # A worker takes up to 10 s to hand its streams over.

x-client: &client
  <<: *tilewire
  environment:
    TILEWIRE_CREDENTIALS: /etc/tilewire/credentials/client
    TILEWIRE_SOCKET_GROUP: compose
  healthcheck: {disable: true}
  init: true

services:
  # Makes certificates and tokens on the first start, and keeps them afterwards.
  credentials:
    <<: *tilewire
    build: {context: .., dockerfile: deploy/Dockerfile, target: runtime}
    command: [credentials, /etc/tilewire/credentials, --host=coordinator]
    depends_on: {}
    healthcheck: {disable: true}
    network_mode: none
    restart: "no"
    volumes:
      - authority:/etc/tilewire/credentials/authority
      - server-credentials:/etc/tilewire/credentials/server
      - worker-credentials:/etc/tilewire/credentials/worker
      - client-credentials:/etc/tilewire/credentials/client

  coordinator:
    <<: *tilewire
    command: [server, "--listen=0.0.0.0:7470", "--metrics-listen=0.0.0.0:9470", --state-dir=/var/lib/tilewire,
              --log-format=json]
    environment:
      TILEWIRE_CREDENTIALS: /etc/tilewire/credentials/server
    ports: ["127.0.0.1:${TILEWIRE_PORT:-7470}:7470"]
    volumes:
      - server-credentials:/etc/tilewire/credentials/server:ro
      - state:/var/lib/tilewire

  worker:
    <<: *worker
    command: [--target=cpu]
    deploy: {replicas: 2}

  # These two are simulated.
  dsp-worker:
    <<: *worker
    command: [--target=dsp]
  fpga-worker:
    <<: *worker
    command: [--target=fpga]

  cuda-worker:
    <<: *worker
    profiles: [cuda]
    image: ${TILEWIRE_IMAGE:-tilewire}-cuda
    build: {context: .., dockerfile: deploy/Dockerfile, target: cuda}
    command: [--target=cuda]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

  load:
    <<: *client
    entrypoint: [bash, /load/generate-load]
    command: ["coordinator:7470", /load/graph.yaml, /load/picture.jpg]
    volumes:
      - client-credentials:/etc/tilewire/credentials/client:ro
      - sockets:/run/tilewire:ro
      - ./generate-load:/load/generate-load:ro
      - ../examples/pseudo_canny.yaml:/load/graph.yaml:ro
      - ../docs/images/pseudo_canny.jpg:/load/picture.jpg:ro

  # For `docker compose run --rm client COMMAND...`.
  client:
    <<: *client
    profiles: [client]
    restart: "no"
    volumes:
      - client-credentials:/etc/tilewire/credentials/client:ro
      - sockets:/run/tilewire:ro

  prometheus:
    image: ${PROMETHEUS_IMAGE:-prom/prometheus:v3.5.0}
    command: [--config.file=/etc/prometheus/prometheus.yml, --storage.tsdb.path=/prometheus]
    cap_drop: [ALL]
    restart: unless-stopped
    logging: *logging
    ports: ["127.0.0.1:${PROMETHEUS_PORT:-9090}:9090"]
    volumes:
      - ./prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ../dashboards/alerts.yaml:/etc/prometheus/alerts.yaml:ro
      - metrics:/prometheus

  # Whoever reaches it may look. It has no account, and so no password.
  grafana:
    image: grafana/grafana:11.6.0
    cap_drop: [ALL]
    restart: unless-stopped
    logging: *logging
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/overview.json
    ports: ["127.0.0.1:${GRAFANA_PORT:-3000}:3000"]
    volumes:
      - ./grafana/datasources.yaml:/etc/grafana/provisioning/datasources/tilewire.yaml:ro
      - ./grafana/dashboards.yaml:/etc/grafana/provisioning/dashboards/tilewire.yaml:ro
      - ../dashboards/grafana:/etc/grafana/dashboards:ro

volumes:
  authority:
  server-credentials:
  worker-credentials:
  client-credentials:
  state:
  metrics:
  # Holds only sockets. Pixels lie in memfds that are passed over them.
  sockets:
    driver_opts: {type: tmpfs, device: tmpfs, o: "size=1m,uid=7470,gid=7470,mode=0755"}
