"""Intervals, zones and scores of fields, and statistics of catalogues."""
