"""What a run of experiments leaves to read: tables, plots and a page with all of them."""
