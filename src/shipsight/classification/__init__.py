"""What a ship is and why: knowledge, imaging conditions, the network, the judge and the explanation."""
