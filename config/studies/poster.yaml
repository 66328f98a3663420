# The poster's experiment on the cart-pole. The study "reinforce" tunes its rival's step.
config: cartpole
seeds: 20
target: 100
variants:
  - {name: importance_pg}
  - {name: reinforce, learner.algorithm: reinforce}
  - {name: no reuse, learner.without: [reuse]}
  - {name: no baseline, learner.without: [baseline]}
  - {name: no natural gradient, learner.without: [natural_gradient]}
  - {name: no ESS bound, learner.without: [ess_bound]}
  - {name: no Armijo search, learner.without: [armijo]}
  - {name: no restarts, learner.without: [restarts]}
figures:
  - {name: poster-curves, title: The cart-pole, y: cost, variants: [importance_pg, reinforce]}
  - {name: poster-parts, title: importance_pg with each part left out}
  - name: poster-motion
    kind: motion
    title: The median runs; black lines bound the target
    variants: [importance_pg, reinforce]
