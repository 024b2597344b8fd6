"""Training the classifier from class folders."""
