"""Where each benchmark comes from, and how its files become arrays."""
