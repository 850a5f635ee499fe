"""The data of experiments: benchmarks, damage, and which samples a trial gets."""
