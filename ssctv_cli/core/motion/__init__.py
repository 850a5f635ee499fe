"""Point tracks, rigid motions and shots."""
