"""Array files and tables, opened into named arrays."""
