"""Random arms with several flaws at once, judged by their true state."""
