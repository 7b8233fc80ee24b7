"""Images and texts as vectors, from pretrained models."""
