{recount}
SELECT count(*) FROM deltas WHERE {counts_something}
