"""Figures, tables, pages and the viewer."""
