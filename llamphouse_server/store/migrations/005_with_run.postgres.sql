-- A worker that died may have left calls behind.
ALTER TABLE host_calls ADD FOREIGN KEY (owner, run) REFERENCES runs (owner, id)
    ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED;
CREATE INDEX runs_slotless ON runs (owner, created_at)
    WHERE status = 'queued' AND (parent IS NOT NULL OR worker IS NOT NULL);
