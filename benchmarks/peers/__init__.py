"""Other libraries' versions of the work. Each is imported only in a process of its own."""
