"""Lines, contours and planes, on plain arrays."""
