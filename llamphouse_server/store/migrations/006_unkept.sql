-- For finding, among every owner's records, the runs that were to leave nothing behind.
CREATE INDEX records_unkept ON records (owner, id) WHERE kind = 'unkept';
