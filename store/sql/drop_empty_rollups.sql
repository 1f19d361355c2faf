-- The rollups of some days whose views have all gone elsewhere.
DELETE FROM rollups
WHERE (site_id, tier, starts_at, article_id, segment, pruned, import_id) IN (
    SELECT site_id, tier, starts_at, article_id, segment, pruned, import_id FROM rollups
    WHERE site_id = :site AND starts_at >= :since AND starts_at < :until
        AND NOT counts_something(rollups)
    FOR UPDATE SKIP LOCKED
) AND site_id = :site AND starts_at >= :since AND starts_at < :until
    AND NOT counts_something(rollups)
