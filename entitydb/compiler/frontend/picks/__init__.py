"""Taking one row of a query, by claim, lot or key; and the draws and lists over its rows."""
