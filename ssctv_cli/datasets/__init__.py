"""The benchmark data: sources, readers, masks and the embedded demo set."""
