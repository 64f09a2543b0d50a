"""Cranio-cervical measurements on a lateral X-ray."""
