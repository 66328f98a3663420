"""The wire format: topics, messages and heartbeats."""
