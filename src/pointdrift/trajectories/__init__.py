"""The Parquet store and the diagnostics, for any dimension."""
