# One setting a method for all 155 sequences. Like the published ones, they were chosen on this
# benchmark. `ssctv motion` has the same built in.
dataset: hopkins155
n_clusters: [2, 3]
spa: 0
methods: [ssc, lrsc, motion]
settings:
  ssc: {affine: true, alpha: 800, link_mass: 0.7, fill: observed}
  lrsc: {affine: true, error: none, tau: 200}
