"""The median nerve on transverse ultrasound."""
