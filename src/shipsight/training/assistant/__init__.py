"""Training the assistant's question reader."""
