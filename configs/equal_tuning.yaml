# Does the paper's ranking hold when its three methods get the same tuning? Each picks among eight
# settings for each data set, on trials of another seed. The last row asks how much of SSC-TV's
# lead a better fill alone would give.
dataset: [yaleb, usps, coil20]
n_clusters: 5
spa: 0.2
trials: 20
tuning: {trials: 5}
methods:
  - {method: ssc-0, tune: &grid {error: [noise, outliers], alpha: [3, 10, 30, 100]}}
  - {method: ssc-ave, tune: *grid}
  - {method: ssc-tv, tune: {fit_weight: [2.5, 10, 50, 250], descent_time: [2, 8]}}
  - {name: SSC after low-rank, method: ssc, fill: low-rank, tune: *grid}
