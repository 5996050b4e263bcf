"""The SQL, one module a table, and the database that runs it."""
