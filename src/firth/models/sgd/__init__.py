"""Stochastic gradient descent on tables of vectors: the step, and the driver around it."""
