"""Sliding medians."""
