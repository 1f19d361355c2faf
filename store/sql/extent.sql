-- The first and the last quarter that has views: of some articles, or in tier 0 of the site.
WITH rolled AS NOT MATERIALIZED (
    SELECT starts_at FROM rollups
    WHERE site_id = :site AND tier = :tier AND article_id = ANY (:articles) AND views > 0
)
SELECT least(min(quarter), (SELECT min(starts_at) FROM rolled)),
    greatest(max(quarter), (SELECT max(starts_at) FROM rolled))
FROM (
    SELECT date_bin('15 minutes', started_at, 'epoch') AS quarter FROM visible_views(:site)
    WHERE :tier = 0 OR article_id = ANY (:articles)
) AS unrolled
