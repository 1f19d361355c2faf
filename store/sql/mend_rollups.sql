-- Add some of what find_differences.sql found, and count the rollups that it mends.
WITH finer AS (
    SELECT * FROM json_to_recordset(CAST(:differences AS json)) AS given (
        site_id int, tier int, article_id bigint, segment bigint,
        device text, source text, referrer text, traits jsonb
    )
    WHERE tier IS NULL
),
deltas AS (
    SELECT site_id, tier, starts_at, article_id, segment, pruned, {counters}
    FROM json_populate_recordset(NULL::rollups, CAST(:differences AS json)) AS given
    WHERE tier IS NOT NULL
        -- An article may have been merged away since, with all its rollups.
        AND (
            article_id = 0
            OR EXISTS (SELECT FROM articles WHERE id = given.article_id)
            OR EXISTS (SELECT FROM rollups WHERE article_id = given.article_id)
        )
),
{add_to_rollups}
SELECT count(*) FROM deltas
