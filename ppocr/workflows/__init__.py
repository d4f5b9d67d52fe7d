"""Jobs made of several steps: fine-tuning, and evaluation with its report."""
