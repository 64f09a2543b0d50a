"""The lateral spine X-ray detector, which `xray-taod` and `spine-shape` share."""
