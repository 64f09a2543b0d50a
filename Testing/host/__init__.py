"""Stands in for desktop Slicer's Qt side. The scene, the nodes and the logics are Slicer's own."""
