{recount},
{add_to_rollups}
SELECT count(*) FROM deltas WHERE {counts_something}
