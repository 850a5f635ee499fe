# The methods for missing data, which are too slow for 1,000 images, on eight classes a trial.
dataset: [yaleb, usps, coil20, orl, umist, pie, ar, ar-sunglasses, ar-scarf, mnist, fashion]
n_clusters: 8
per_class: 24
spa: [20%, 40%, 60%, 80%]
trials: 1
summary: {spa: 20%, trials: 5}

tuning: {trials: 1, spa: 20%}
methods:
  - ssc-auto
  - method: pzf-ssc
    settings: &start {n_links: 5}
    tune: &sparse [{alpha: [20, 100, 6, 600, 2]}, &links {n_links: [5, 3, 9, 2, 16]}]
  - {method: alt-ssc, settings: *start, tune: *sparse}
  - {method: vmc, settings: *start, tune: *sparse}
  - {method: k-grouse, tune: {subspace_dim: [3, 2, 5, 1, 9]}}
  - method: ssc-tv
    settings: *start
    tune: [{fit_weight: [null, 25, 1, 2000, 20000]}, *links]
  - method: ssc
    fill: low-rank
    tune: [{error: [noise, outliers], alpha: [20, 100, 6, 600, 2]}, *links]
  - name: SSC + view
    method: ssc
    fill: subspace
    tune:
      - &view {view: [pixels, shape, texture, contrast]}
      - {alpha: [20, 6, 100, 2, 600, 4000]}
      - *links
      - *view
      - &fill {fill: [subspace, low-rank]}
  - name: LSR + view
    method: lsr
    fill: subspace
    tune: [*view, {ridge: [1, 0.1, 10, 0.01, 100, 0.001, 1000, 0.0001]}, *links, *view, *fill]
