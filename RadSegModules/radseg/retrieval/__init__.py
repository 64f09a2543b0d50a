"""Finding vertebrae by their shape."""
