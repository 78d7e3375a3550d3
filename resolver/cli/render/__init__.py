"""The public documents as lines for a person. Every name passes through `printable`."""
