-- Times are Unix seconds. JSON is kept as text, which holds any character in every database.

CREATE TABLE threads (
    owner TEXT NOT NULL,
    id TEXT NOT NULL,
    agent TEXT NOT NULL,
    name TEXT,
    person TEXT,
    created_at DOUBLE PRECISION NOT NULL,
    updated_at DOUBLE PRECISION NOT NULL,
    turns BIGINT NOT NULL,
    tail BIGINT NOT NULL,
    floor BIGINT NOT NULL,
    version BIGINT NOT NULL,
    parent TEXT,
    extra TEXT,
    PRIMARY KEY (owner, id)
) WITHOUT ROWID;
CREATE INDEX threads_by_parent ON threads (owner, parent) WHERE parent IS NOT NULL;
CREATE UNIQUE INDEX threads_by_name ON threads (owner, agent, name) WHERE name IS NOT NULL;
CREATE INDEX threads_by_time ON threads (owner, updated_at);
CREATE INDEX threads_by_person ON threads (owner, person, updated_at) WHERE person IS NOT NULL;

-- A message's position is negative until its run's turn comes.
CREATE TABLE messages (
    owner TEXT NOT NULL,
    thread TEXT NOT NULL,
    position BIGINT NOT NULL,
    id TEXT NOT NULL,
    run TEXT,
    person TEXT,
    role TEXT NOT NULL,
    withheld INTEGER NOT NULL,
    created_at DOUBLE PRECISION NOT NULL,
    content TEXT NOT NULL
);
CREATE UNIQUE INDEX messages_in_order ON messages (owner, thread, position);

-- Named by the hash of their content, so that equal ones are stored once and none can change.
CREATE TABLE setups (
    owner TEXT NOT NULL,
    id TEXT NOT NULL,
    content TEXT NOT NULL,
    PRIMARY KEY (owner, id)
);

CREATE TABLE runs (
    owner TEXT NOT NULL,
    id TEXT NOT NULL,
    thread TEXT NOT NULL,
    turn BIGINT NOT NULL,
    agent TEXT NOT NULL,
    parent TEXT,
    setup TEXT NOT NULL,
    idempotency_key TEXT,
    fingerprint TEXT,
    created_at DOUBLE PRECISION NOT NULL,
    status TEXT NOT NULL,
    local INTEGER NOT NULL,
    led INTEGER NOT NULL,
    worker TEXT,
    lease_until DOUBLE PRECISION NOT NULL,
    fence BIGINT NOT NULL,
    recoveries INTEGER NOT NULL,
    deadline DOUBLE PRECISION,
    seq BIGINT NOT NULL,
    ended_at DOUBLE PRECISION,
    request TEXT NOT NULL,
    result TEXT NOT NULL,
    PRIMARY KEY (owner, id)
);
CREATE INDEX runs_by_thread ON runs (owner, thread, turn);
CREATE INDEX runs_unfinished ON runs (owner, thread, turn) WHERE ended_at IS NULL;
CREATE INDEX runs_by_parent ON runs (owner, parent) WHERE parent IS NOT NULL;
CREATE UNIQUE INDEX runs_by_key ON runs (owner, idempotency_key) WHERE idempotency_key IS NOT NULL;

CREATE TABLE steps (
    owner TEXT NOT NULL,
    run TEXT NOT NULL,
    key TEXT NOT NULL,
    number BIGINT NOT NULL,
    kind TEXT NOT NULL,
    status TEXT NOT NULL,
    started_at DOUBLE PRECISION NOT NULL,
    ended_at DOUBLE PRECISION,
    data TEXT NOT NULL,
    PRIMARY KEY (owner, run, key)
) WITHOUT ROWID;

-- A row holds consecutive events, of which the last has the number `seq`.
CREATE TABLE events (
    owner TEXT NOT NULL,
    run TEXT NOT NULL,
    seq BIGINT NOT NULL,
    batch TEXT NOT NULL,
    PRIMARY KEY (owner, run, seq)
) WITHOUT ROWID;

CREATE TABLE waits (
    owner TEXT NOT NULL,
    id TEXT NOT NULL,
    run TEXT NOT NULL,
    step TEXT NOT NULL,
    kind TEXT NOT NULL,
    status TEXT NOT NULL,
    deadline DOUBLE PRECISION NOT NULL,
    question TEXT NOT NULL,
    answer TEXT NOT NULL,
    PRIMARY KEY (owner, id)
);
CREATE INDEX waits_by_run ON waits (owner, run);
CREATE INDEX waits_pending ON waits (deadline) WHERE status = 'pending';

-- Small JSON objects that need no table of their own, such as assistants and stored config.
CREATE TABLE records (
    owner TEXT NOT NULL,
    kind TEXT NOT NULL,
    id TEXT NOT NULL,
    position BIGINT NOT NULL,
    thread TEXT,
    content TEXT NOT NULL,
    PRIMARY KEY (owner, kind, id)
);
CREATE INDEX records_in_order ON records (owner, kind, position);
CREATE INDEX records_by_thread ON records (owner, thread) WHERE thread IS NOT NULL;

-- A removed key stays, since a workspace that has had a key always needs one.
CREATE TABLE api_keys (
    id TEXT PRIMARY KEY,
    owner TEXT NOT NULL,
    name TEXT NOT NULL,
    token_hash TEXT NOT NULL UNIQUE,
    secret TEXT NOT NULL,
    agents TEXT NOT NULL,
    callbacks TEXT NOT NULL,
    per_minute BIGINT NOT NULL,
    created_at DOUBLE PRECISION NOT NULL,
    operator INTEGER NOT NULL,
    removed_at DOUBLE PRECISION
);

-- `due_at` is null once a delivery has arrived or been given up. A row with a `hook` has `seq` 0,
-- and stands for many deliveries: one each time its run comes to rest after the event `told`.
CREATE TABLE outbox (
    owner TEXT NOT NULL,
    run TEXT NOT NULL,
    seq BIGINT NOT NULL,
    key TEXT NOT NULL,
    url TEXT NOT NULL,
    tries INTEGER NOT NULL,
    due_at DOUBLE PRECISION,
    delivered_at DOUBLE PRECISION,
    body TEXT NOT NULL,
    hook TEXT NOT NULL,
    told BIGINT NOT NULL,
    PRIMARY KEY (owner, run, hook, seq)
);
CREATE INDEX outbox_due ON outbox (due_at) WHERE due_at IS NOT NULL;
