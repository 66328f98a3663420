"""A policy or a session in the formats of other tools."""
