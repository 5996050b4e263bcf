# An API node, workers, Postgres and Redis. See docs/deployment.md.
name: llamphouse

x-node: &node
  build:
    context: ../..
    dockerfile: examples/deploy/Dockerfile
  environment:
    LLAMPHOUSE_DATABASE_URL: postgresql://llamphouse:${POSTGRES_PASSWORD:?set it in .env}@postgres:5432/llamphouse
    LLAMPHOUSE_REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379/0
    LLAMPHOUSE_LOG_FORMAT: json
    # These come from .env or the shell, if they are set there.
    LLAMPHOUSE_MODEL:
    OPENAI_BASE_URL:
    OPENAI_API_KEY:
    ANTHROPIC_API_KEY:
    GEMINI_API_KEY:
  volumes:
    - ${WORKSPACE:-./workspace}:/workspace:ro
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_started}
  init: true
  cap_drop: [ALL]
  restart: unless-stopped
  stop_grace_period: 40s # Longer than --grace.

services:
  api:
    <<: *node
    command: [llamphouse, serve, --no-workers, --host, 0.0.0.0, --port, "8000"]
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/health')"]
      interval: 10s

  worker:
    <<: *node
    command: [llamphouse, worker, --grace, "30"]
    deploy:
      replicas: 2

  postgres:
    image: pgvector/pgvector:pg17
    environment:
      POSTGRES_USER: llamphouse
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, which is closed while the image first sets the database up.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, llamphouse]
      interval: 2s
      retries: 60
    restart: unless-stopped

  # It only wakes the nodes, so it keeps nothing on disk.
  redis:
    image: redis:7-alpine
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    restart: unless-stopped

volumes:
  postgres:
