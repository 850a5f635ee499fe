"""Arrays in, arrays out. Samples are rows, and NaN marks a missing entry."""
