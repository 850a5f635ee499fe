# Our own protocol: every track lacks a run of frames at one end, 20% of all track points.
dataset: hopkins155
n_clusters: [2, 3]
spa: 0.2
methods: [ssc, lrsc, motion]
settings:
  ssc: {affine: true, alpha: 800, link_mass: 0.7, fill: observed}
  lrsc: {affine: true, error: outliers, tau: 200, gamma: 0.5}
