-- What the rollups of some whole days lack beside a recount of the views, as JSON.
-- It can be added while ingest goes on, since both sides are read at one moment.
WITH parts AS (
    -- In parts, since an array has a limit.
    SELECT array_agg(v) AS closed
    FROM (
        SELECT views AS v, row_number() OVER () / 100000 AS part FROM views
        WHERE site_id = :site AND started_at >= :since AND started_at < :until AND NOT visible
    ) AS numbered
    GROUP BY part
),
recounted AS (SELECT part.* FROM parts, rollups_of(NULL, closed, NULL, :alone) AS part),
stored AS (
    SELECT * FROM rollups
    WHERE site_id = :site AND starts_at >= :since AND starts_at < :until AND NOT pruned
),
-- Most rows are the same on both sides, and leaving those out is quicker than adding them up.
sides AS (
    SELECT 1 AS sign, * FROM (TABLE recounted EXCEPT ALL TABLE stored)
    UNION ALL
    SELECT -1, * FROM (TABLE stored EXCEPT ALL TABLE recounted)
),
differences AS (
    SELECT article_id, segment, starts_at,
        sum(sign * views), sum(sign * scored), sum(sign * gated), sum(sign * bodiless),
        sum(sign * led_on), sum(sign * dwell_ms), sum(sign * engaged_views), sum(sign * engaged_ms),
        sum(sign * depth_views), sum(sign * depth_px), sum(sign * log_screens), sum(sign * bounce),
        sum(sign * shallow), sum(sign * scan), sum(sign * idle), sum(sign * read),
        sum(sign * long_read), site_id, tier, pruned,
        sum(sign * dwell_bins), sum(sign * engaged_bins), sum(sign * reach_bins), 0 AS import_id
    FROM sides
    GROUP BY site_id, tier, starts_at, article_id, segment, pruned
)
SELECT to_json(differences::rollups)::text FROM differences
WHERE counts_something(differences::rollups)
