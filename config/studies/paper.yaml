# The five figures of the PI²-DDP paper: 30 experiments of 300 generations for every variant.
config: paper_model_free
seeds: 30
optimum: 505269.94
set: # The paper's arm has no stops and no top speed.
  robot.lower_limit: -12.0
  robot.upper_limit: 12.0
  robot.velocity_limit: 1000.0
variants:
  - {name: PI², learner.algorithm: pi2}
  - {name: PI²-CMA, learner.algorithm: pi2_cma}
  - {name: SaDDP, learner.algorithm: saddp}
  - {name: PI²-DDP v1, learner.variant: v1}
  - {name: PI²-DDP v2, learner.variant: v2}
  - {name: "v2, adaptive v1", learner.variant: v2, learner.exploration: adaptive_v1}
  - {name: "v2, fixed", learner.variant: v2, learner.exploration: fixed}
figures:
  - {name: fig1-poses, kind: poses, title: The reach}
  - name: fig2-algorithms
    kind: halves
    title: Learning curves (SaDDP lies under PI²-DDP v1)
    y: kept_cost
    variants: [PI², PI²-CMA, SaDDP, PI²-DDP v1, PI²-DDP v2]
  - name: fig3-exploration
    kind: halves
    title: Exploration strategies (adaptive v2 unless named)
    y: kept_cost
    variants: &strategies [PI²-DDP v2, "v2, adaptive v1", "v2, fixed"]
  - name: fig4-lambda
    title: λ_exp under each strategy (adaptive v2 unless named)
    y: lambda_exp
    variants: *strategies
  - {name: fig5-snapshots, kind: snapshots, title: The median run of PI²-DDP v2, variants: [PI²-DDP v2]}
