-- The views that are open now: the site's total first, then its busiest pages.
WITH signed AS (
    SELECT 1 AS sign, false AS pruned, * FROM ({visible_views}) AS views
    WHERE seen_at > :open_after AND seen_at <= :future
)
SELECT article_id, mode() WITHIN GROUP (ORDER BY source) AS top_source, {sums}
FROM ({facts}) AS facts
WHERE views > 0
GROUP BY ROLLUP (article_id)
ORDER BY article_id IS NULL DESC, views DESC, article_id
