"""The inner and middle ear on CT."""
