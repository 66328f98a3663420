"""What a session leaves behind: checkpoints, report, exports."""
