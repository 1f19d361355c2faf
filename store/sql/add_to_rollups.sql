-- Add `deltas` to the rollups, and name the segments that are new in `finer`.
named AS (
    INSERT INTO segments (site_id, id, device, source, referrer, traits)
    SELECT DISTINCT ON (site_id, segment) site_id, segment, device, source, referrer, traits
    FROM finer
    WHERE article_id IS NULL
    ORDER BY site_id, segment
    ON CONFLICT DO NOTHING
),
rolled AS (
    INSERT INTO rollups (site_id, tier, starts_at, article_id, segment, pruned, {counters})
    SELECT * FROM deltas
    WHERE {counts_something}
    -- Every writer locks rows in this order, and takes the site's own, which all want, last.
    ORDER BY site_id, article_id DESC, tier DESC, starts_at, segment, pruned
    ON CONFLICT ON CONSTRAINT rollups_pkey DO UPDATE SET {counter_increments}
)
