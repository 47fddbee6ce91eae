"""What long work needs at any level: progress, and digests of code."""
