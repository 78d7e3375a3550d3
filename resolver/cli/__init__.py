"""The command line: arguments, wiring, signals and rendering."""
