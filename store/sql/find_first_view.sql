-- The first moment at which some articles can have a view, or one that they led to.
WITH wanted AS (SELECT unnest(CAST(:ids AS bigint[])))
SELECT least(
    (
        SELECT min(starts_at) FROM rollups
        WHERE article_id IN (TABLE wanted) AND tier = 1 AND NOT pruned AND (views, led_on) <> (0, 0)
    ),
    (
        SELECT min(started_at) FROM visible_views(:site)
        WHERE article_id IN (TABLE wanted) OR from_article IN (TABLE wanted)
    )
)
