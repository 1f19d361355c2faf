-- What the rollups of some whole days lack, or hold in excess, beside a recount of the views.
-- The difference can be added while ingest goes on, since both sides are read at one moment.
WITH signed AS (
    SELECT 1 AS sign, false AS pruned, * FROM views
    WHERE site_id = :site AND started_at >= :since AND started_at < :until AND NOT visible
),
{tiers},
deltas AS (
    SELECT site_id, tier, starts_at, article_id, segment, pruned, {counter_sums}
    FROM (
        TABLE tiers
        UNION ALL
        SELECT site_id, tier, starts_at, article_id, segment, pruned, {negated_counters}
        FROM rollups
        WHERE site_id = :site AND starts_at >= :since AND starts_at < :until AND NOT pruned
    ) AS sides
    GROUP BY 1, 2, 3, 4, 5, 6
)
