"""The best guess at the clustering, and the row or pair that would improve it most."""
