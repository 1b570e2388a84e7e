"""Reductions along axes and over segments, running results and histograms."""
