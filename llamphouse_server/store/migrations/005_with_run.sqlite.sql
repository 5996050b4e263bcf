-- A worker that died may have left calls behind.
CREATE TRIGGER host_calls_with_run AFTER DELETE ON runs BEGIN
    DELETE FROM host_calls WHERE owner = old.owner AND run = old.id;
END;
