"""What `import pointdrift` exports. docs/python.md introduces it."""
