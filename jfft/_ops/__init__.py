"""Algorithms that several public packages share."""
