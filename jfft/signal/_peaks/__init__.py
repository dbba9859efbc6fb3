"""Peak finding: local extrema, and the prominences and widths of peaks."""
