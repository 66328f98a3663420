"""An arm with the flaws of a real one, and jobs on it that are judged by its true state."""
