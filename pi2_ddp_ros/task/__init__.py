"""From what a config asks for in plain units to states, weights and a first guess."""
