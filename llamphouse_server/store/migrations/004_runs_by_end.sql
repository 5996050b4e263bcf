-- Compass lists and counts every owner's runs from this. It costs a run one write, as it ends.
CREATE INDEX runs_by_end ON runs (ended_at, id, owner, agent, status) WHERE ended_at IS NOT NULL;
