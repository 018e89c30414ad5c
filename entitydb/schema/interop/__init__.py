"""Working beside other tools: the values of NumPy and pandas, data frames, and notebooks."""
