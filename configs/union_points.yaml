# The missing share against the points on a subspace.
dataset: union
union: {ambient: 50, dim: 5, points: [10, 20, 40, 80]}
n_clusters: 5
spa: [30%, 50%, 70%, 80%]
trials: 2
methods: [ssc-auto, pzf-ssc, alt-ssc, k-grouse, vmc, {method: ssc, fill: low-rank}]
