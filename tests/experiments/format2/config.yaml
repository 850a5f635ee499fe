format: 2
dataset: balls.npz
n_clusters: 2
damage: {blocks: 20%, salt: 10%}
trials: 2
max_side: 3
tuning: {trials: 1}
methods:
  - {method: ssc-ave, tune: {alpha: [10, 40]}}
  - {method: lsr, name: Swept, fill: knn, sweep: {ridge: [0.1, 1]}}
