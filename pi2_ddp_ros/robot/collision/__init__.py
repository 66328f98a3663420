"""Distances of the arm from obstacles and from itself."""
