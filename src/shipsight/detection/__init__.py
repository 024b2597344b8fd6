"""The fast detector: a thin dense network proposes, and a refiner verifies and tightens each proposal."""
