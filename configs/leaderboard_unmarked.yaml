# Damage that nothing marks. Eight classes a trial, since the robust rivals are slow.
dataset: [yaleb, usps, coil20, orl, umist, pie, ar, ar-sunglasses, ar-scarf, mnist, fashion]
n_clusters: 8
per_class: 24
damage: [salt, black, patches]
spa: 20%
trials: 2

# Each rival picks its settings for each set and kind of damage. SSC-Auto picks none.
tuning: {trials: 1}
methods:
  - ssc-auto
  - {name: SSC-Auto find-holes, method: ssc-auto, settings: {find_holes: true}}
  - {method: rpca, tune: [{weight: [1, 0.5, 2, 0.25, 4]}, {ridge: [0.1, 10, 0.001, 1000]}]}
  - method: ssc-outliers
    settings: {n_links: 5}
    tune: [{alpha: [20, 5, 80, 2, 400]}, {n_links: [5, 3, 9]}]
  - method: lrsc-outliers
    settings: {tol: 1e-3, tau: 20}
    tune: [{gamma: [0.03, 0.01, 0.1, 0.3]}, {tau: [20, 2, 200]}]
  - name: LSR + view
    method: lsr
    tune:
      - &view {view: [pixels, shape, texture, contrast]}
      - {ridge: [1, 0.1, 10, 0.01, 100, 0.001, 1000, 0.0001]}
      - {n_links: [5, 3, 8, 2, 14, 25]}
      - *view
