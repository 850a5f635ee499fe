"""Self-expression: write each sample with the others."""
