"""Python to SQL: source text, then a graph of typed nodes, then statements."""
