# Our own protocol: 5% of the track points jump by Gaussian noise of 5% of the frame.
dataset: hopkins155
n_clusters: [2, 3]
spa: 0
gross_errors: 0.05
methods: [ssc, lrsc, motion]
settings:
  ssc: {affine: true, error: outliers, link_mass: 0.7}
  lrsc: {affine: true, error: outliers, tau: 200, gamma: 0.2}
