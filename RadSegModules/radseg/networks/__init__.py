"""Torch architectures."""
