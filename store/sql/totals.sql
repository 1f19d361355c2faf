-- Totals for the views that started in a range: whole days from the daily rollups, and the
-- ragged ends from the quarters. Rollups hold open views as last seen, so those are counted too,
-- in the same snapshot, for the caller to take off.
WITH held AS (
    SELECT article_id, {counter_sums}
    FROM rollups
    WHERE site_id = :site AND {rollup_scope} AND (
        daily AND starts_at >= :days_since AND starts_at < :days_until
        OR NOT daily AND starts_at >= :since AND starts_at < :days_since
        OR NOT daily AND starts_at >= :days_until AND starts_at < :until
    )
    GROUP BY article_id
),
open AS (
    SELECT {view_group} AS article_id,
    {counters}
    FROM views, (SELECT 1 AS sign) AS each_once
    WHERE visible AND seen_at > :open_after AND site_id = :site AND {view_scope}
        AND started_at >= :since AND started_at < :until
    GROUP BY 1
),
ranked AS (
    SELECT held.article_id, held, open,
        row_number() OVER (
            PARTITION BY 2 * held.bodiless > held.views
            ORDER BY {order} DESC NULLS LAST, held.views DESC, held.article_id
        ) AS rank
    FROM held LEFT JOIN open ON coalesce(open.article_id, 0) = coalesce(held.article_id, 0)
    WHERE held.views > 0
)
SELECT article_id, to_json(held) AS held, to_json(open) AS open
FROM ranked
WHERE rank <= :limit
ORDER BY rank
