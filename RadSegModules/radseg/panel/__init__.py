"""The Qt parts that the modules share."""
