"""Images, their scale, and reading them from files."""
