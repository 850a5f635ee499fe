# The summary's trials of leaderboard.yaml, for more rivals.
dataset: [yaleb, usps, coil20, orl, umist, pie, ar, ar-sunglasses, ar-scarf, mnist, fashion]
n_clusters: all
per_class: {yaleb: 28, pie: 15, usps: 100, mnist: 100, fashion: 100}
spa: 20%
trials: 5

tuning: {trials: 1}
methods:
  - ssc-auto

  # As published, on raw pixels. All but SSC-TV, which restores as it goes, start from low-rank
  # completion: a mean fill would cripple them.
  - method: lsr
    fill: low-rank
    settings: &five {n_links: 5}
    tune:
      - {ridge: [1, 0.1, 10, 0.01, 100, 0.001, 1000, 0.0001]}
      - &links {n_links: [5, 3, 8, 2, 14, 25]}
  - method: ssc
    fill: low-rank
    settings: {error: noise, alpha: 100}
    tune:  # the links first, since the outlier form takes four times as long
      - *links
      - {error: [noise, outliers], alpha: [20, 100]}
      - {alpha: [20, 100, 6, 600, 2, 4000]}
  - method: ssc-tv
    settings: *five
    tune:  # null takes the weight from the data, between 2.5 and 250
      - {fit_weight: [null, 25, 1, 2000, 20000]}
      - {n_links: [5, 3, 9, 2, 16]}
  - method: ensc
    fill: low-rank
    settings: *five
    tune: [{alpha: [30, 10, 100, 3, 300, 1.5, 1000]}, *links]
  - method: lrsc
    fill: low-rank
    settings: {power: 8}
    tune: [{tau: [5, 1, 30, 0.3, 300]}, {power: [8, 4, 12, 2, 20, 1]}]
  - {method: ssc-omp, fill: low-rank, tune: {n_links: [5, 3, 8, 2, 14, 25, 50, 100]}}
  - {method: tsc, fill: low-rank, tune: *links}
  - {method: spectral, fill: low-rank, tune: *links}
  - {method: kmeans, fill: low-rank, tune: {n_components: [40, 20, 80, 10, 160, 5, 320]}}

  # With SSC-Auto's fill and views. Their rows have unit length, so `spectral` would repeat `tsc`.
  - name: EnSC + view
    method: ensc
    fill: subspace
    settings: {alpha: 10, n_links: 5}
    tune:
      - &view {view: [pixels, shape, texture, contrast]}
      - {alpha: [10, 3, 30, 1.5]}  # more is very slow on contrast
      - *links
      - &fill {fill: [subspace, low-rank]}
  - name: LRSC + view
    method: lrsc
    fill: subspace
    settings: {tau: 5, power: 8}
    tune: [*view, {tau: [5, 1, 30, 0.3, 300]}, {power: [8, 4, 12, 2, 20]}, *fill]
  - name: SSC-OMP + view
    method: ssc-omp
    fill: subspace
    settings: {n_links: 14}
    tune: [*view, {n_links: [14, 5, 30, 2, 60]}, *fill]
  - name: k-means + view
    method: kmeans
    fill: subspace
    settings: {n_components: 40}
    tune: [*view, {n_components: [40, 15, 120, 5, 320]}, *fill]
