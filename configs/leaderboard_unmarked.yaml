# Damage that nothing marks. Eight classes a trial, since the robust rivals are slow.
dataset: [yaleb, usps, coil20, orl, umist, pie, ar, ar-sunglasses, ar-scarf, mnist, fashion]
n_clusters: 8
per_class: 32
damage: [salt, black, patches]
spa: 20%
trials: 2

# Each rival picks among six settings for each set and kind of damage. SSC-Auto picks none.
tuning: {trials: 1}
methods:
  - ssc-auto
  - {name: SSC-Auto find-holes, method: ssc-auto, settings: {find_holes: true}}
  - {method: rpca, tune: {weight: [0.5, 1, 2], ridge: [0.1, 10]}}
  - {method: ssc-outliers, tune: {alpha: [5, 20, 80], n_links: [3, 6]}}
  - {method: lrsc-outliers, settings: {tol: 1e-3}, tune: {gamma: [0.01, 0.03, 0.1], tau: [5, 50]}}
