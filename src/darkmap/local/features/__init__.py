"""From observed galaxies to the network's input: groups, the fitted flow, distances and channels."""
