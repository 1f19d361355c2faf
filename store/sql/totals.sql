-- Totals by group, for the views that started in a range: whole days from the daily rollups, the
-- ragged ends from the quarters, and the views that are not yet rolled up from their rows.
WITH unrolled AS (
    SELECT {key} AS key, min({name}) AS name,
        visible AND seen_at > :open_after AND seen_at <= :future AS is_open, {sums}
    FROM (
        WITH signed AS (
            SELECT 1 AS sign, false AS pruned, * FROM ({visible_views}) AS views
            WHERE started_at >= :since AND started_at < :until AND {view_conditions}
            UNION ALL
            -- The ragged ends too, where no such quarters are kept.
            SELECT 1, false, * FROM views
            WHERE :from_views AND NOT visible AND site_id = :site AND {view_conditions} AND (
                started_at >= :since AND started_at < :days_since
                OR started_at >= :days_until AND started_at < :until
            )
        )
        {facts}
    ) AS facts {joins}
    WHERE {conditions}
    GROUP BY 1, 3
),
held AS (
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
        SELECT key, name, {summed} FROM unrolled
    ) AS parts
    GROUP BY key
    HAVING sum(views) > 0
),
ranked AS (
    SELECT held, open, count(*) OVER list AS listed, row_number() OVER list AS rank
    FROM held LEFT JOIN (SELECT * FROM unrolled WHERE is_open) AS open USING (key)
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
