"""What is fitted to a model's held-out scores: a calibrator, a threshold or intervals."""
