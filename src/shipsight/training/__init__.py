"""One trainer for each model. The only package that imports torch."""
