"""How many rollouts the default learner needs, beside its peers."""
