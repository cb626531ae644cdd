"""Model files: versioned, free of pickle, and written whole or not at all."""
