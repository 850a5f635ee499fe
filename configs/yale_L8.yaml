dataset: yaleb
n_clusters: 8
spa: [0.1, 0.2, 0.3]
trials: 20
methods: [ssc-0, ssc-ave, ssc-tv, ssc-auto]
settings:
  ssc-0: &faces {error: outliers, max_iter: 100}
  ssc-ave: *faces
  ssc-tv: {fit_weight: 250, beta: 0.75, gamma: 25, descent_time: 4}
  ssc-tv-printed: {target_tv: 7.5}
