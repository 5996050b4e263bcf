-- As in the SQLite file: the messages that can be found, and whose they are.
CREATE TABLE recall_postgres (
    id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    owner TEXT COLLATE "C" NOT NULL,
    thread TEXT COLLATE "C" NOT NULL,
    position BIGINT NOT NULL,
    person TEXT COLLATE "C" NOT NULL,
    UNIQUE (owner, thread, position)
);

-- Under row security Postgres would not use the index for `@@`. So this table has no owner and
-- only hashes, and what it finds is read through the entries.
CREATE TABLE recall_postgres_words (
    id BIGINT PRIMARY KEY REFERENCES recall_postgres ON DELETE CASCADE,
    words tsvector NOT NULL
);
CREATE INDEX recall_by_word ON recall_postgres_words USING gin (words) WITH (gin_pending_list_limit = 256);

-- Commits arrive in any order, so no number can say how far the index is: each row has its mark.
ALTER TABLE messages ADD COLUMN indexed BOOLEAN NOT NULL DEFAULT false;
CREATE INDEX recall_due ON messages (created_at) WHERE NOT indexed;

CREATE FUNCTION recall_forget() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT AS $$
BEGIN
    DELETE FROM recall_postgres WHERE (owner, thread, position) = (old.owner, old.thread, old.position);
    IF TG_OP = 'DELETE' THEN
        RETURN old;
    END IF;
    new.indexed := false;
    RETURN new;
END
$$;
CREATE TRIGGER recall_forget BEFORE DELETE OR UPDATE OF content, person ON messages
    FOR EACH ROW WHEN (old.indexed) EXECUTE FUNCTION recall_forget();
