"""One training loop for every architecture."""
