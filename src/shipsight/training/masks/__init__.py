"""Training the mask network."""
