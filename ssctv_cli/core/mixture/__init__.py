"""A union of subspaces as a mixture of probabilistic PCAs, fitted to the seen entries."""
