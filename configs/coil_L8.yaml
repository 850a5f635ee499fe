dataset: coil20
n_clusters: 8
spa: [0.1, 0.2, 0.3]
trials: 20
methods: [ssc-0, ssc-ave, ssc-tv, ssc-auto]
settings:
  ssc-tv: {fit_weight: 20, beta: 0.04, gamma: 2, descent_time: 3}
  ssc-tv-printed: {target_tv: 6.8}
