-- Take an article that is due, from a host that may be asked again. Both rows are stamped, so
-- the limit on rate holds however many processes fetch, and a crash only postpones the article.
WITH chosen AS (
    SELECT wanted.id, hosts.host, hosts.fetch_origin
    FROM hosts, LATERAL (
        SELECT id FROM articles
        WHERE site_id = hosts.site_id AND fetch_after <= now()
            AND split_part(url, '/', 3) = hosts.host
        ORDER BY fetch_after DESC
        LIMIT 1
    ) AS wanted
    WHERE hosts.fetch_origin IS NOT NULL AND coalesce(hosts.fetched_at + :gap <= now(), true)
    ORDER BY hosts.fetched_at NULLS FIRST
    LIMIT 1
    FOR NO KEY UPDATE OF hosts SKIP LOCKED
),
stamped AS (
    UPDATE hosts SET fetched_at = now() FROM chosen WHERE hosts.host = chosen.host
)
UPDATE articles
SET fetch_attempts = fetch_attempts + 1,
    -- After 5 minutes, 50 minutes and 8 hours, and then no more.
    fetch_after = CASE WHEN fetch_attempts < 3 THEN now() + 10 ^ fetch_attempts * interval '5 minutes' END
FROM chosen
WHERE articles.id = chosen.id
RETURNING articles.id, articles.site_id, articles.url, chosen.fetch_origin AS origin
