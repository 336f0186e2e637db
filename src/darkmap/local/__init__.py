"""The dark matter around the Milky Way, after Hong et al. (2021)."""
