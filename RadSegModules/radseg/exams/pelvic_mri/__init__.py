"""Reference lines and prolapse grades on sagittal pelvic MRI."""
