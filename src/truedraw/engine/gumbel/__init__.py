"""The Gumbel-perturbed MAP search."""
