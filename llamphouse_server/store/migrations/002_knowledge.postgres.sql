CREATE TABLE spaces (
    number BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    owner TEXT NOT NULL,
    id TEXT NOT NULL,
    counter BIGINT NOT NULL DEFAULT 0,
    embedding TEXT,
    UNIQUE (owner, id)
);

CREATE TABLE chunks (
    id BIGINT PRIMARY KEY,
    owner TEXT NOT NULL,
    embedded INTEGER NOT NULL,
    document TEXT NOT NULL,
    place TEXT NOT NULL,
    heading TEXT NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX chunks_to_embed ON chunks (id) WHERE embedded = 0;

-- Row security would keep the planner from this index. It gives only ids, within a space's range.
CREATE TABLE chunk_terms (rowid BIGINT PRIMARY KEY, terms tsvector NOT NULL);
CREATE INDEX chunk_terms_by_term ON chunk_terms USING gin (terms);

CREATE TABLE vectors (
    id BIGINT PRIMARY KEY,
    owner TEXT NOT NULL,
    chunk BIGINT NOT NULL UNIQUE,
    vector BYTEA NOT NULL
);

DO $$ BEGIN
    CREATE EXTENSION IF NOT EXISTS vector SCHEMA public;
    ALTER TABLE vectors ADD COLUMN pgvector vector;
    EXCEPTION WHEN OTHERS THEN NULL; -- Without it, each process scans the vectors itself.
END $$;
