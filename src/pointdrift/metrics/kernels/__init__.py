"""The compiled code behind the distances."""
