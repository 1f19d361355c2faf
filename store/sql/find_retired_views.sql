-- A day's views of some retired articles, and those that they led to.
WITH retired AS (
    SELECT article_id, urls FROM retired_articles
    WHERE article_id IN (SELECT unnest(CAST(:ids AS bigint[])))
)
SELECT id FROM views
WHERE site_id = :site AND started_at >= :since AND started_at < :until AND (
    article_id IN (SELECT article_id FROM retired)
    OR from_article IN (SELECT article_id FROM retired)
    OR referrer IN (SELECT unnest(urls) FROM retired)
)
ORDER BY id
