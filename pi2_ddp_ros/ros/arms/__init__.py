"""How a node reaches an arm: in lockstep, in real time, or through a controller node."""
