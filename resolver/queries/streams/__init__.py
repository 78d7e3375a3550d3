"""The lists of pods and of workloads, followed as they change."""
