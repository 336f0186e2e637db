"""The networks, their losses and training, the model card and the sampler."""
