"""Files and folders as points."""
