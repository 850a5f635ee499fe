# SSC-Auto against rivals that may use its completion and its features, on every class of each set.
dataset: [yaleb, usps, coil20, orl, umist, pie, ar, ar-sunglasses, ar-scarf, mnist, fashion]
n_clusters: all
# The large sets are sampled to about 1,000 images, since several rivals take cubic time.
per_class: {yaleb: 28, pie: 15, usps: 100, mnist: 100, fashion: 100}
damage: {blocks: [0, 20%, 40%, 60%, 80%], pixels: 20%, stripes: 20%, one-block: 20%}
trials: 1
summary: {damage: blocks, spa: 20%, trials: 5}

# On each set a rival picks its view, its parameters and its fill, and SSC-Auto picks nothing.
# Of equal values the first wins, so each list starts in the middle of its range.
tuning: {trials: 1, damage: blocks, spa: 20%}
methods:
  - ssc-auto
  - name: LSR + view
    method: lsr
    fill: subspace
    settings: {ridge: 1, n_links: 5}
    tune:
      - &view {view: [pixels, shape, texture, contrast]}
      - {ridge: [1, 0.1, 10, 0.01, 100, 0.001, 1000]}
      - &links {n_links: [5, 3, 8, 2, 14, 25]}
      - *view
      - &fill {fill: [subspace, low-rank]}
  - name: SSC + view
    method: ssc
    fill: subspace
    settings: {alpha: 20, n_links: 5}
    tune: [*view, {alpha: [20, 6, 100, 2, 600]}, *links, *fill]
  - name: TSC + view
    method: tsc
    fill: subspace
    settings: {n_links: 5}
    tune: [*view, *links, *fill]
