# SSC-Auto against rivals that may use its completion and its features, on every class of each set.
dataset: [yaleb, usps, coil20, orl, umist, pie, ar, ar-sunglasses, ar-scarf, mnist, fashion]
n_clusters: all
# The large sets are sampled to about 1,000 images, since several rivals take cubic time.
per_class: {yaleb: 28, pie: 15, usps: 100, mnist: 100, fashion: 100}
damage: {blocks: [0, 20%, 40%, 60%, 80%], pixels: 20%, stripes: 20%, one-block: 20%}
trials: 1
summary: {damage: blocks, spa: 20%, trials: 5}

# On each set, a rival picks its view, its parameters, its view again, and its fill. SSC-Auto picks
# nothing. Of equal values the first wins, so each list starts in the middle of its range.
tuning: {trials: 1, damage: blocks, spa: 20%}
methods:
  - ssc-auto
  - name: LSR + view
    method: lsr
    fill: subspace
    settings: {ridge: 1, n_links: 5}
    tune:
      - &view {view: [pixels, shape, texture, contrast]}
      - {ridge: [1, 0.1, 10, 0.01, 100, 0.001, 1000, 0.0001]}
      - &links {n_links: [5, 3, 8, 2, 14, 25]}
      - *view
      - &fill {fill: [subspace, low-rank]}
  - name: SSC + view
    method: ssc
    fill: subspace
    settings: {alpha: 20, n_links: 5}
    tune: [*view, {alpha: [20, 6, 100, 2, 600, 4000]}, *links, *view, *fill]
  - name: EnSC + view
    method: ensc
    fill: subspace
    settings: {alpha: 10, n_links: 5}
    tune: [*view, {alpha: [10, 3, 30, 1.5]}, *links, *view, *fill]  # more is very slow on contrast
  - name: LRSC + view
    method: lrsc
    fill: subspace
    settings: {tau: 5, power: 8}
    tune: [*view, {tau: [5, 1, 30, 0.3, 300]}, {power: [8, 4, 12, 2, 20]}, *view, *fill]
  - name: SSC-OMP + view
    method: ssc-omp
    fill: subspace
    settings: &five {n_links: 5}
    tune: [*view, {n_links: [5, 3, 8, 2, 14, 25, 50]}, *view, *fill]
  - name: TSC + view
    method: tsc
    fill: subspace
    settings: *five
    tune: [*view, *links, *view, *fill]
  - name: Spectral + view
    method: spectral
    fill: subspace
    settings: *five
    tune: [*view, *links, *view, *fill]
  - name: k-means + view
    method: kmeans
    fill: subspace
    settings: {n_components: 40}
    tune: [*view, {n_components: [40, 20, 80, 10, 160, 5, 320]}, *view, *fill]
