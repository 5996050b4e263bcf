"""Traces, read from the journal and sent to an OpenTelemetry collector; and JSON logs."""
