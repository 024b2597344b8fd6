"""The papers' instruction data sets."""
