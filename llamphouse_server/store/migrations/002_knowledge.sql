-- The ids of a space's chunks and vectors begin with its number, so a space is a range of keys.
CREATE TABLE documents (
    owner TEXT NOT NULL,
    space BIGINT NOT NULL,
    name TEXT NOT NULL,
    stamp TEXT NOT NULL,
    digest TEXT NOT NULL,
    first_chunk BIGINT NOT NULL,
    chunks INTEGER NOT NULL,
    written INTEGER NOT NULL,
    problem TEXT,
    PRIMARY KEY (owner, space, name)
);

CREATE TABLE uploads (
    owner TEXT NOT NULL,
    id TEXT NOT NULL,
    content BLOB NOT NULL,
    PRIMARY KEY (owner, id)
);
