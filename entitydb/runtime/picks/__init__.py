"""How Python systems take a row of a query, by claim or by lot."""
