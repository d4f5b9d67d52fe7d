"""The task of reading a text line. Its predictor needs no Paddle."""
