receivers:
  otlp:
    protocols:
      http:
        endpoint: 0.0.0.0:4318

processors:
  batch:

exporters:
  clickhouse:
    endpoint: tcp://clickhouse:9000
    database: otel
    username: llamphouse
    password: ${env:CLICKHOUSE_PASSWORD}
    ttl: 720h # Neither `purge` nor `erase` reaches these spans.

service:
  pipelines:
    traces:
      receivers: [otlp]
      processors: [batch]
      exporters: [clickhouse]
