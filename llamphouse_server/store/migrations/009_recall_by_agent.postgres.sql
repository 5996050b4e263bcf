-- An entry's words now name its thread's agent, so every message is due again. A new column says so
-- without a rewrite of the table.
TRUNCATE recall_postgres, recall_postgres_words;
DROP TRIGGER recall_forget ON messages;
ALTER TABLE messages DROP COLUMN indexed;
ALTER TABLE messages ADD COLUMN indexed BOOLEAN NOT NULL DEFAULT false;
CREATE INDEX recall_due ON messages (created_at) WHERE NOT indexed;
CREATE TRIGGER recall_forget BEFORE DELETE OR UPDATE OF content, person ON messages
    FOR EACH ROW WHEN (old.indexed) EXECUTE FUNCTION recall_forget();

-- A thread may get its agent at its first run. Every message is touched, as one may be being indexed.
CREATE FUNCTION recall_agent_changed() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    UPDATE messages SET person = person WHERE owner = new.owner AND thread = new.id;
    RETURN NULL;
END
$$;
CREATE TRIGGER recall_agent_changed AFTER UPDATE OF agent ON threads
    FOR EACH ROW WHEN (old.agent <> new.agent) EXECUTE FUNCTION recall_agent_changed();
