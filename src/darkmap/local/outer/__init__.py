"""The outer level: from a redshift survey and distances to the input of its network, and along its sight lines."""
