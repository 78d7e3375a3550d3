"""Made-up clusters whose right answers are known."""
