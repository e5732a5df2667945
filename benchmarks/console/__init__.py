"""The console with a large tenant."""
