"""How well two readings of the same cases agree."""
