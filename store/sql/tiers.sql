-- From the views in `signed` to `tiers`, which is shaped like the rollups. See counters.Tier.
finest AS MATERIALIZED (
    SELECT site_id, article_id, pruned, device, source, referrer, traits, quarter,
        hash_record_extended((device, source, referrer, traits), 0) AS segment,
        date_trunc('day', quarter, sites.timezone) AS day,
        {counters}
    FROM ({facts}) AS facts
        JOIN sites ON sites.id = site_id,
        LATERAL (SELECT date_bin('15 minutes', starts_at, 'epoch') AS quarter) AS binned
),
tiers AS (
    SELECT site_id, 7 - GROUPING(day, segment, article_id) AS tier,
        coalesce(quarter, day) AS starts_at, coalesce(article_id, 0) AS article_id,
        coalesce(segment, 0) AS segment, pruned, {counter_sums}
    FROM finest
    GROUP BY site_id, pruned, GROUPING SETS (
        (day, article_id, segment), (day, article_id), (day, segment), day,
        (quarter, article_id), (quarter, segment), quarter
    )
)
