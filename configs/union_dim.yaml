# The missing share against the dimension of the subspaces.
dataset: union
union: {ambient: 50, dim: [2, 5, 8, 12], points: 50}
n_clusters: 5
spa: [30%, 50%, 70%, 80%]
trials: 2
methods: [ssc-auto, pzf-ssc, alt-ssc, k-grouse, vmc, {method: ssc, fill: low-rank}]
