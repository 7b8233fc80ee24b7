"""Speed and bias of the sampler, beside its peers."""
