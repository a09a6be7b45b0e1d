"""Mechanisms that know nothing about language: arrays, tables, automata and executors."""
