"""What the compiler works on: typed expressions, and relational plans over them."""
