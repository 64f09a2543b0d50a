"""The radseg command."""
