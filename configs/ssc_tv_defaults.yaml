# SSC-TV's derived fit_weight beside fixed ones, on sets that did not shape its rule.
dataset: [umist, ar, ar-sunglasses, ar-scarf, fashion]
n_clusters: 10
per_class: 40
spa: 0.2
trials: 10
methods:
  - ssc-tv
  - {method: ssc-tv, sweep: {fit_weight: [2.5, 25, 250]}}
