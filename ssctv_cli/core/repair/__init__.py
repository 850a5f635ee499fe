"""Fill holes: simply, from similar samples, and at full size."""
