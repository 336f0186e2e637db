"""Cosmological parameters from maps of many fields (Villaescusa-Navarro et al. 2021)."""
