"""Training the visual-language model."""
