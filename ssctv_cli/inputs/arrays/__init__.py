"""The steps from an array file to samples: choose its parts, then orient them."""
