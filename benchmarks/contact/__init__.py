"""Jobs that touch things."""
