"""What a user brings, as samples with holes and labels."""
