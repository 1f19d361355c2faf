-- Give the pruned rollups of some merged articles to their targets.
WITH gone AS (
    DELETE FROM rollups USING retired_articles AS retired
    WHERE rollups.article_id = ANY (CAST(:ids AS bigint[])) AND pruned
        AND retired.article_id = rollups.article_id AND target IS NOT NULL
    RETURNING retired.article_id AS source,
        jsonb_populate_record(old, jsonb_build_object('article_id', target)) AS moved
)
-- A source at a time, since two may have the same target.
SELECT add_to_rollups(array_agg(moved)) FROM gone GROUP BY source
