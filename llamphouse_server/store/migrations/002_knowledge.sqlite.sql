CREATE TABLE spaces (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    owner TEXT NOT NULL,
    id TEXT NOT NULL,
    counter BIGINT NOT NULL DEFAULT 0,
    embedding TEXT,
    UNIQUE (owner, id)
);

CREATE TABLE chunks (
    id INTEGER PRIMARY KEY,
    owner TEXT NOT NULL,
    embedded INTEGER NOT NULL,
    document TEXT NOT NULL,
    place TEXT NOT NULL,
    heading TEXT NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX chunks_to_embed ON chunks (id) WHERE embedded = 0;

CREATE VIRTUAL TABLE chunk_terms USING fts5 (terms, tokenize = 'ascii');

CREATE TABLE vectors (
    id INTEGER PRIMARY KEY,
    owner TEXT NOT NULL,
    chunk BIGINT NOT NULL UNIQUE,
    vector BLOB NOT NULL
);
