dataset: usps
n_clusters: 8
spa: [0.1, 0.2, 0.3]
trials: 20
methods: [ssc-0, ssc-ave, ssc-tv, ssc-auto]
settings:
  ssc-tv: {fit_weight: 2.5, beta: 0.005, gamma: 0.25, descent_time: 2}
  ssc-tv-printed: {target_tv: 7.7}
