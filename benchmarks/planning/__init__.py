"""The planner beside its peers: its speed, the shortest motions, and swing-ups."""
