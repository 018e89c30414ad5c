"""What a game declares: data types, systems and the things that systems are given."""
