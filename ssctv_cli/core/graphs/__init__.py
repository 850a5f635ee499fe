"""From samples to neighbours, links, eigenvectors and clusters."""
