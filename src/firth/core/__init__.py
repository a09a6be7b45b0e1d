"""Mechanisms that know nothing about language: JIT policy, SIMD, scanning, interning, storage."""
