"""The models' settings, with their defaults and help. The command line loads them without NumPy."""
