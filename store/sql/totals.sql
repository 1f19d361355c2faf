-- Totals by group, for the views that started in a range: whole days from the daily rollups, and
-- the ragged ends from the quarters, or from the views where no such quarters are kept. Rollups
-- hold open views as last seen, so those are counted too, in the same snapshot, to be taken off.
WITH held AS (
    SELECT key, min(name) AS name, {sums}
    FROM (
        SELECT {key} AS key, {name} AS name, {summed}
        FROM (
            SELECT rollups.*, device, source, referrer, traits
            FROM rollups LEFT JOIN segments ON (segments.site_id, id) = (:site, segment)
            WHERE rollups.site_id = :site AND (
                tier = :days AND starts_at >= :days_since AND starts_at < :days_until
                OR tier = :quarters AND starts_at >= :since AND starts_at < :days_since
                OR tier = :quarters AND starts_at >= :days_until AND starts_at < :until
            )
        ) AS facts {joins}
        WHERE {conditions}
        UNION ALL
        SELECT {key}, {name}, {summed}
        FROM (
            WITH signed AS (
                SELECT 1 AS sign, false AS pruned, * FROM views
                WHERE :from_views AND site_id = :site AND {view_conditions} AND (
                    started_at >= :since AND started_at < :days_since
                    OR started_at >= :days_until AND started_at < :until
                )
            )
            {facts}
        ) AS facts {joins}
        WHERE {conditions}
    ) AS parts
    GROUP BY key
    HAVING sum(views) > 0
),
open AS (
    SELECT {key} AS key, {open_sums}
    FROM (
        WITH signed AS (
            SELECT 1 AS sign, false AS pruned, * FROM ({open_views}) AS views
            WHERE started_at >= :since AND started_at < :until AND {view_conditions}
        )
        {facts}
    ) AS facts {joins}
    WHERE {conditions}
    GROUP BY 1
),
ranked AS (
    SELECT held, open, count(*) OVER list AS listed, row_number() OVER list AS rank
    FROM held LEFT JOIN open USING (key)
    WINDOW list AS (
        PARTITION BY {list}
        ORDER BY {order} NULLS LAST, held.views DESC, key
        ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING
    )
)
SELECT to_json(held)::text AS held, to_json(open)::text AS open, listed
FROM ranked
WHERE rank > :offset AND rank - :offset <= :limit
ORDER BY rank
