"""Users' jobs and the peers, on the arms of `testbed/proving`."""
