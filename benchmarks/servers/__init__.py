"""Servers that each run as a process, so that they take no time from the measuring one."""
