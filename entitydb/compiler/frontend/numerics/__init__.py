"""Bits, rounding to digits, and the distributions."""
