# Adds a trace collector and ClickHouse to compose.yaml.
x-tracing: &tracing
  LLAMPHOUSE_TRACING_ENABLED: "true"
  OTEL_EXPORTER_OTLP_ENDPOINT: http://collector:4318

services:
  api:
    environment:
      <<: *tracing
      CLICKHOUSE_URL: http://llamphouse:${CLICKHOUSE_PASSWORD:?set it in .env}@clickhouse:8123

  worker:
    environment: *tracing

  collector:
    image: otel/opentelemetry-collector-contrib:0.128.0
    environment:
      CLICKHOUSE_PASSWORD: ${CLICKHOUSE_PASSWORD:?set it in .env}
    volumes:
      - ./collector.yaml:/etc/otelcol-contrib/config.yaml:ro
    depends_on:
      clickhouse: {condition: service_healthy}
    restart: unless-stopped

  clickhouse:
    image: clickhouse/clickhouse-server:25.8
    environment:
      CLICKHOUSE_USER: llamphouse
      CLICKHOUSE_PASSWORD: ${CLICKHOUSE_PASSWORD:?set it in .env}
    volumes:
      - clickhouse:/var/lib/clickhouse
    healthcheck:
      test: [CMD, wget, -q, --spider, "http://127.0.0.1:8123/ping"]
      interval: 2s
      retries: 60
    restart: unless-stopped

volumes:
  clickhouse:
