"""SSC-Auto: align the images, view them, link them, and choose a cut."""
