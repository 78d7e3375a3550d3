"""Keeping the graph current."""
