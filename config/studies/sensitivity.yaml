# How much PI²-DDP hangs on β, and on λ_rg, for which the paper gives no value.
config: paper_model_free
seeds: 10
optimum: 505269.94
set: # The paper's arm has no stops and no top speed.
  robot.lower_limit: -12.0
  robot.upper_limit: 12.0
  robot.velocity_limit: 1000.0
grid:
  learner.beta: [10.0, 1.0e+6]
  learner.lambda_rg: [1.0e-6, 0.01, 3.0]
