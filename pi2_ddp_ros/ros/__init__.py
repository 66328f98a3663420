"""Thin nodes and message conversions: the only importer of rclpy."""
