-- Only views that had fallen silent by the horizon. Every beacon of theirs then implies a start
-- before it, which is how a replay is kept out.
WITH changed AS (
    DELETE FROM views
    WHERE id = ANY (ARRAY(
        SELECT id FROM views
        WHERE site_id = :site AND started_at >= :since AND started_at < :until
            AND coalesce(seen_at < :quiet, true)
        ORDER BY started_at
        LIMIT :limit
        FOR UPDATE SKIP LOCKED
    ))
    RETURNING old AS before
)
SELECT count(*), roll_up(array_agg(before), NULL, :alone, gone => array_agg(before)) FROM changed
