"""The shots of a video. NumPy alone does this, so that `ssctv video` starts quickly."""
