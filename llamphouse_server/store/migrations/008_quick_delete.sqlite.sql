-- As before, but a store that has never been searched skips it.
DROP TRIGGER recall_message_deleted;
CREATE TRIGGER recall_message_deleted AFTER DELETE ON messages
    WHEN EXISTS (SELECT 1 FROM recall_marks) OR EXISTS (SELECT 1 FROM recall_sqlite) BEGIN
    DELETE FROM recall_sqlite WHERE (owner, thread, position) = (old.owner, old.thread, old.position);
    INSERT INTO recall_marks
        SELECT 1, owner, thread, position FROM messages WHERE rowid = (
            SELECT (SELECT MAX(rowid) FROM messages WHERE rowid < old.rowid) FROM recall_marks
            WHERE (mark, owner, thread, position) = (1, old.owner, old.thread, old.position));
    DELETE FROM recall_marks
        WHERE mark IN (0, 1) AND (owner, thread, position) = (old.owner, old.thread, old.position);
END;
