# The missing share against the length of the noise on a unit point.
dataset: union
union: {ambient: 50, dim: 5, points: 50, noise: [0.05, 0.1, 0.2, 0.4]}
n_clusters: 5
spa: [30%, 50%, 70%, 80%]
trials: 2
methods: [ssc-auto, pzf-ssc, alt-ssc, k-grouse, vmc, {method: ssc, fill: low-rank}]
