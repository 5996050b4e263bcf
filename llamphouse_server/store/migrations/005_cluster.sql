-- Set where the run's agent is its caller's own, so that any worker can execute it.
ALTER TABLE runs ADD COLUMN anywhere INTEGER NOT NULL DEFAULT 0;
CREATE INDEX runs_queued ON runs (owner, created_at) WHERE status = 'queued';

-- Calls to an app that is attached to another process. `root` is the run that the app follows.
CREATE TABLE host_calls (
    owner TEXT NOT NULL,
    id TEXT NOT NULL,
    run TEXT NOT NULL,
    fence BIGINT NOT NULL,
    root TEXT NOT NULL,
    agent TEXT NOT NULL,
    idempotent INTEGER NOT NULL,
    claimed INTEGER NOT NULL,
    request TEXT NOT NULL,
    answer TEXT,
    PRIMARY KEY (owner, id)
);
CREATE INDEX host_calls_by_root ON host_calls (owner, root);
