"""The ownership rules. Pure and synchronous: whatever it knows, it asks of a `View`."""
