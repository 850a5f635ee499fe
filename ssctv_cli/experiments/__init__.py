"""Configs, trials, the runner and the result store."""
