"""From a traced function to a plan, and from that plan to one that a database runs well."""
