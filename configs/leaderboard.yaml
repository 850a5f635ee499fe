# SSC-Auto against nine rivals, on every image set and every kind of marked damage.
dataset: [yaleb, usps, coil20, orl, umist, pie, ar, ar-sunglasses, ar-scarf, mnist, fashion]
n_clusters: all
# The large sets are sampled to about 1,000 images, since several rivals take cubic time.
per_class: {yaleb: 28, pie: 15, usps: 100, mnist: 100, fashion: 100}
damage: {blocks: [0, 20%, 40%], pixels: 20%, stripes: 20%, one-block: 20%}
trials: 2

# Each rival picks among six settings on each set. SSC-Auto picks none. All but SSC-TV, which
# restores as it goes, start from low-rank completion: a mean fill would cripple them.
tuning: {trials: 1, damage: blocks, spa: 20%}
methods:
  - ssc-auto
  - {method: ssc-tv, tune: {fit_weight: [null, 5, 250], n_links: [3, 6]}}  # null: from the data
  - {method: ssc, fill: low-rank, tune: {alpha: [4, 30, 200], n_links: [3, 6]}}
  - {method: ensc, fill: low-rank, tune: {alpha: [3, 30, 300], n_links: [3, 6]}}
  - {method: lsr, fill: low-rank, tune: {ridge: [0.01, 0.1, 10], n_links: [3, 6]}}
  - {method: lrsc, fill: low-rank, tune: {tau: [1, 7, 50], power: [4, 8]}}
  - {method: ssc-omp, fill: low-rank, tune: &links {n_links: [2, 3, 4, 6, 9, 14]}}
  - {method: tsc, fill: low-rank, tune: *links}
  - {method: spectral, fill: low-rank, tune: {n_links: [3, 4, 6, 8, 11, 15]}}
  - {method: kmeans, fill: low-rank, tune: {n_components: [5, 10, 20, 40, 80, 160]}}
