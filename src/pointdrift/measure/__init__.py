"""The papers' experiments: from models and samples to tables and arrays."""
