"""The plot style, and plots and tables that the analyses share."""
