-- Give each source article's names and pruned rollups to its target. Its views have moved already,
-- so its other rollups are empty.
WITH moves AS (
    SELECT unnest(CAST(:sources AS bigint[])) AS source, unnest(CAST(:targets AS bigint[])) AS target
),
renamed AS (
    UPDATE article_names SET article_id = target FROM moves WHERE article_id = source
),
gone AS (
    DELETE FROM rollups USING moves WHERE article_id = source
    RETURNING source, pruned,
        jsonb_populate_record(old, jsonb_build_object('article_id', target)) AS moved
)
-- A source at a time, since two may have the same target.
SELECT add_to_rollups(array_agg(moved)) FROM gone WHERE pruned GROUP BY source
