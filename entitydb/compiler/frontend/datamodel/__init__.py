"""Python's data model in traced code: special methods, equality, sequences and components."""
