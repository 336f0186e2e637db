"""One module for each figure. Each draws saved data and computes nothing costly."""
