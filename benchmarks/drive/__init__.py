"""Running programs, putting load on them and checking what they answer."""
