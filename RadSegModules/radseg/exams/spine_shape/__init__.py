"""The outlines and shape of cervical and lumbar vertebral bodies."""
