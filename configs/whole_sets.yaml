# SSC-Auto on every image of the eleven sets, with fresh holes in each trial.
dataset: [orl, umist, pie, ar, ar-sunglasses, ar-scarf, yaleb, coil20, usps, mnist, fashion]
n_clusters: all
spa: 20%
trials: 5
methods: ssc-auto
