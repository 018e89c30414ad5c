"""The passes that find each caller's neighbours, and stop when it has enough."""
