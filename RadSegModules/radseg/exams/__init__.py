"""One folder per exam."""
