"""Tables, features and embeddings."""
