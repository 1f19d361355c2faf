-- Dwell, engaged time, screens and the posteriors of the latest views that have ended, as JSON.
SELECT json_agg(
    ARRAY[dwell, engaged, screens, bounce, shallow, scan, idle, read, long_read]::real[]
)::text
FROM (
    SELECT *, length::real / viewport AS screens FROM views
    WHERE site_id = :site AND started_at < :before AND mode_model IS NOT NULL
    ORDER BY started_at DESC
    LIMIT :limit
) AS past
