# A cluster on one host. It needs .env and tls/ beside this file: see docs/deployment.md.

name: meow

x-meow: &meow
  build:
    context: ..
    dockerfile: deploy/Dockerfile
    args: [PIP_INDEX_URL, PYTHON_IMAGE]
  init: true
  restart: unless-stopped
  stop_grace_period: 75s  # longer than MEOW_SHUTDOWN_TIMEOUT
  env_file: .env
  environment:
    DATABASE_URL: postgresql://meow:${POSTGRES_PASSWORD:?set it in deploy/.env}@postgres/meow
    REDIS_URL: redis://:${REDIS_PASSWORD:?set it in deploy/.env}@redis/0
    MEOW_SECRET_KEY: ${MEOW_SECRET_KEY:?set it in deploy/.env}
    MEOW_ENCRYPTION_KEY: ${MEOW_ENCRYPTION_KEY:?set it in deploy/.env}
    MEOW_PUBLIC_URL: ${MEOW_PUBLIC_URL:?set it in deploy/.env}
    MEOW_TRUSTED_PROXIES: 172.29.0.10
    MEOW_UPLOAD_DIR: /uploads
    MEOW_SHUTDOWN_TIMEOUT: "60"

x-web: &web
  <<: *meow
  command: [serve, --host, 0.0.0.0, --no-worker]
  ulimits: &many_sockets
    nofile: {soft: 65536, hard: 65536}
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

services:
  nginx:
    image: nginx:stable
    restart: unless-stopped
    stop_grace_period: 75s
    ports: ["80:80", "443:443"]
    ulimits: *many_sockets
    volumes:
      - ./nginx.conf:/etc/nginx/nginx.conf:ro
      - ./tls:/etc/nginx/tls:ro
    networks:
      default: {ipv4_address: 172.29.0.10}
    depends_on:
      web1: {condition: service_healthy}
      web2: {condition: service_healthy}

  # nginx looks the nodes up once, so a replaced one must keep its address.
  web1:
    <<: *web
    volumes: ["web1:/data", "uploads:/uploads"]
    networks:
      default: {ipv4_address: 172.29.0.11}

  web2:
    <<: *web
    volumes: ["web2:/data", "uploads:/uploads"]
    networks:
      default: {ipv4_address: 172.29.0.12}

  worker:
    <<: *meow
    command: [worker]
    deploy: {replicas: 2}
    healthcheck: {disable: true}  # the image's check is for a web node
    volumes: ["workers:/data", "uploads:/uploads"]
    depends_on:
      web1: {condition: service_healthy}  # it has migrated

  postgres:
    image: postgres:17
    restart: unless-stopped
    shm_size: 256m
    environment:
      POSTGRES_USER: meow
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, meow]
      interval: 3s
      retries: 20

  redis:
    image: redis:7.2
    restart: unless-stopped
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in deploy/.env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in deploy/.env}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 3s
      retries: 20

networks:
  default:
    ipam:
      config:
        - {subnet: 172.29.0.0/24, ip_range: 172.29.0.128/25}

volumes:
  postgres:
  uploads:
  web1:
  web2:
  workers:
