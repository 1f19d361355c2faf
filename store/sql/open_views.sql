-- The views that are open now: the site's total first, then its busiest pages.
SELECT article_id,
{counters}
FROM views, (SELECT 1 AS sign) AS each_once
WHERE visible AND seen_at > :open_after AND site_id = :site
GROUP BY ROLLUP (article_id)
ORDER BY article_id IS NULL DESC, views DESC, article_id
