"""Galaxy catalogues, their selection function and distance errors, and mock catalogues that share them."""
