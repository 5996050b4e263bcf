-- The messages that can be found. `person` wrote it, or was answered by it; '' is nobody.
-- Their words are in `recall_sqlite_words`, under the same id.
-- Each database names them its own way, so that a store that is moved is indexed afresh.
CREATE TABLE recall_sqlite (
    id INTEGER PRIMARY KEY,
    owner TEXT NOT NULL,
    thread TEXT NOT NULL,
    position BIGINT NOT NULL,
    person TEXT NOT NULL,
    UNIQUE (owner, thread, position)
);

CREATE VIRTUAL TABLE recall_sqlite_words USING fts5(words, tokenize='ascii', detail=none, columnsize=0);

-- Messages are indexed in the order of their rowids. The row with `mark` 1 is the last that was,
-- by its key, since a dump renumbers rowids. Those with 0 have changed and are due again.
CREATE TABLE recall_marks (
    mark INTEGER NOT NULL,
    owner TEXT NOT NULL,
    thread TEXT NOT NULL,
    position BIGINT NOT NULL,
    PRIMARY KEY (mark, owner, thread, position)
) WITHOUT ROWID;

CREATE TRIGGER recall_entry_deleted AFTER DELETE ON recall_sqlite BEGIN
    DELETE FROM recall_sqlite_words WHERE rowid = old.id;
END;

CREATE TRIGGER recall_message_changed AFTER UPDATE OF content, person ON messages BEGIN
    DELETE FROM recall_sqlite WHERE (owner, thread, position) = (old.owner, old.thread, old.position);
    INSERT OR IGNORE INTO recall_marks VALUES (0, old.owner, old.thread, old.position);
END;

CREATE TRIGGER recall_message_deleted AFTER DELETE ON messages BEGIN
    DELETE FROM recall_sqlite WHERE (owner, thread, position) = (old.owner, old.thread, old.position);
    INSERT INTO recall_marks
        SELECT 1, owner, thread, position FROM messages WHERE rowid = (
            SELECT (SELECT MAX(rowid) FROM messages WHERE rowid < old.rowid) FROM recall_marks
            WHERE (mark, owner, thread, position) = (1, old.owner, old.thread, old.position));
    DELETE FROM recall_marks
        WHERE mark IN (0, 1) AND (owner, thread, position) = (old.owner, old.thread, old.position);
END;
