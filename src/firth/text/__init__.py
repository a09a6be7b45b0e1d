"""Reading documents and splitting them into words."""
