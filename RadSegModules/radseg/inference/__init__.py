"""Weights, devices and running a network."""
