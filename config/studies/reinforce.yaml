# Tunes REINFORCE on the cart-pole, on other seeds than the poster's study and with more rollouts.
config: cartpole
seeds: 10
target: 100
set:
  learner.algorithm: reinforce
  learner.seed: 100
  learner.max_rollouts: 1101
grid:
  learner.step_size: [0.3, 1.0, 3.0, 10.0, 30.0]
