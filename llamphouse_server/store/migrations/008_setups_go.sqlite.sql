CREATE TRIGGER setup_with_last_run AFTER DELETE ON runs BEGIN
    DELETE FROM setups WHERE owner = old.owner AND id = old.setup
        AND NOT EXISTS (SELECT 1 FROM runs WHERE owner = old.owner AND setup = old.setup);
END;
