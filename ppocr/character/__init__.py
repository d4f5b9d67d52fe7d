"""The task of classifying a crop of one character. Its spec and preprocessing need no Paddle."""
