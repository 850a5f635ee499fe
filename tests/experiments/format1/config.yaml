format: 1
dataset: balls.npz
n_clusters: 2
spa: [0.1, 0.2]
trials: 2
max_side: 3
methods: [ssc-ave, sklearn.cluster.KMeans]
settings:
  ssc-ave: {alpha: 10}
