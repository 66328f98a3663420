"""The plants, tasks and stand-in driver that tests and benchmarks run on."""
