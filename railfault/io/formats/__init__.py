"""One module for each kind of file, which lists its variables through its own library."""
