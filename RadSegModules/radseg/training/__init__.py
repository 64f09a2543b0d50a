"""Packs, augmentation, the training loop and scores."""
