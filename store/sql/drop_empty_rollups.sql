DELETE FROM rollups
WHERE ctid = ANY (ARRAY(
    SELECT ctid FROM rollups
    WHERE site_id = :site AND starts_at >= :since AND starts_at < :until
        AND NOT ({counts_something})
    FOR UPDATE SKIP LOCKED
))
