-- An entry's words now name its thread's agent, so every message is due again.
DROP TABLE recall_sqlite_words;
CREATE VIRTUAL TABLE recall_sqlite_words USING fts5(words, tokenize='ascii', detail=none, columnsize=0);
DELETE FROM recall_sqlite;
DELETE FROM recall_marks;

-- A thread may get its agent at its first run.
CREATE TRIGGER recall_agent_changed AFTER UPDATE OF agent ON threads WHEN old.agent <> new.agent BEGIN
    UPDATE messages SET person = person WHERE owner = new.owner AND thread = new.id AND position IN (
        SELECT position FROM recall_sqlite WHERE owner = new.owner AND thread = new.id);
END;
