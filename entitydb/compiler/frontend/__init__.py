"""From Python source to typed expressions. Nothing here knows SQL."""
