"""Decoding, turning and resizing images: the one path for training and prediction."""
