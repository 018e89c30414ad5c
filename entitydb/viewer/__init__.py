"""`entitydb view`: a JSON API that only reads, and the static page that calls it."""
