"""Other samplers and counters. Each sampler maps (model, n, seed) to batches of points."""
