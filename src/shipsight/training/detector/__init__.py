"""Training the dense network and the refiner together."""
