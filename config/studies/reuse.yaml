# What each part of pi2_ddp_reuse contributes, on the paper's reach with the arm's limits.
config: paper
seeds: 10
optimum: 505269.94
target: 1.1
set:
  learner.algorithm: pi2_ddp_reuse
  learner.max_rollouts: 1000
variants:
  - {name: pi2_ddp_reuse}
  - {name: no reuse, learner.without: [reuse]}
  - {name: no importance weights, learner.without: [importance_weights]}
  - {name: no baseline, learner.without: [baseline]}
  - {name: no bootstrapping, learner.without: [bootstrapping]}
  - {name: no trust region, learner.without: [trust_region]}
  - {name: no sized noise, learner.without: [sized_noise]}
  - {name: no rejection, learner.without: [rejection]}
  - {name: pi2_ddp, learner.algorithm: pi2_ddp}
figures:
  - {name: reuse, title: pi2_ddp_reuse with each part left out}
