-- This runs as the transaction commits, when it will wait for no other lock, so it cannot deadlock.
CREATE FUNCTION setup_with_last_run() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
    DECLARE
        name text := old.setup || old.owner;
        -- Each look steps over all the runs that this transaction deleted, so one look must do.
        kept text := COALESCE(current_setting('llamphouse.kept_setups', true), '');
    BEGIN
        IF strpos(kept, md5(name)) > 0 THEN
            RETURN NULL;
        END IF;
        -- The owner that is set is still that of the last write in the commit.
        PERFORM set_config('llamphouse.everyone', 'on', true);
        -- One commit at a time, or two could each leave the setup for the other's run.
        PERFORM pg_advisory_xact_lock(hashtextextended('setups', 0));
        IF EXISTS (SELECT FROM setups WHERE owner = old.owner AND id = old.setup) THEN
            -- A run that is being accepted shares this lock, and may commit just before it is tried.
            IF NOT EXISTS (SELECT FROM runs WHERE owner = old.owner AND setup = old.setup)
                    AND pg_try_advisory_xact_lock(hashtextextended(name, 0)) THEN
                DELETE FROM setups WHERE owner = old.owner AND id = old.setup
                    AND NOT EXISTS (SELECT FROM runs WHERE owner = old.owner AND setup = old.setup);
            ELSE
                PERFORM set_config('llamphouse.kept_setups', kept || md5(name), true);
            END IF;
        END IF;
        RETURN NULL;
    END
$$;
CREATE CONSTRAINT TRIGGER setup_with_last_run AFTER DELETE ON runs DEFERRABLE INITIALLY DEFERRED
    FOR EACH ROW EXECUTE FUNCTION setup_with_last_run();
