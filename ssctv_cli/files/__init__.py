"""Bytes to arrays and back, and nothing else: no resizing, filling or blending."""
