"""Knowledge distillation: a teacher pseudo-labels plain text, and a student is trained on it."""
