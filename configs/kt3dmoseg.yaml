# Driving clips, with strong perspective and real gaps. The baselines keep their settings for lost
# tracks in Hopkins 155.
dataset: kt3dmoseg
n_clusters: all
spa: 0
methods: [ssc, lrsc, motion]
settings:
  ssc: {affine: true, alpha: 800, link_mass: 0.7, fill: observed}
  lrsc: {affine: true, error: outliers, tau: 200, gamma: 0.5}
