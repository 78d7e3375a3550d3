"""The command line: arguments, wiring, signals and rendering."""

PLUGIN = "kubectl-owner"
INTERRUPTED = 130
"""The exit status that shells give to a program which Ctrl-C ended."""
