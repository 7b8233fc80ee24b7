"""Tables as people save them: read, parsed into numbers, and written back."""
