"""Image files, and the folders and zips that hold them."""
