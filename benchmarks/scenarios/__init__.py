"""Each scenario does one experiment and records its figures."""
