"""A stand-in for a real arm's driver. The arm and its node share no code with the package."""
