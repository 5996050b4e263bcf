-- A setup holds its caller's instructions, so it goes with the last run that has it.
CREATE INDEX runs_by_setup ON runs (owner, setup);
DELETE FROM setups WHERE NOT EXISTS (SELECT 1 FROM runs WHERE owner = setups.owner AND setup = setups.id);
