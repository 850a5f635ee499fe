"""Find the damage that nothing marks: predict each pixel, then judge what it shows."""
