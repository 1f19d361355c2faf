-- From the views in `signed` to `tiers`, which is shaped like the rollups. See counters.Tier.
finer AS MATERIALIZED (
    SELECT site_id, pruned, day, quarter, article_id, segment, device, source, referrer, traits,
        {counter_sums}
    FROM (
        SELECT facts.*, quarter, date_trunc('day', quarter, sites.timezone) AS day,
            hash_record_extended((device, source, referrer, traits), 0) AS segment
        FROM ({facts}) AS facts
            JOIN sites ON sites.id = site_id,
            LATERAL (SELECT date_bin('15 minutes', starts_at, 'epoch') AS quarter) AS binned
    ) AS placed
    GROUP BY site_id, pruned, day, GROUPING SETS (
        (article_id, segment), article_id, (quarter, article_id),
        (quarter, segment, device, source, referrer, traits)
    )
),
tiers AS (
    SELECT site_id,
        4 * (quarter IS NULL)::int + 2 * (segment IS NOT NULL)::int + 1 AS tier,
        coalesce(quarter, day) AS starts_at, article_id, coalesce(segment, 0) AS segment, pruned,
        {counters}
    FROM finer
    WHERE article_id IS NOT NULL
    UNION ALL
    -- The whole site's tiers come from its few quarters by segment, not from every view again.
    SELECT site_id, 6 - 2 * GROUPING(day, segment), coalesce(quarter, day), 0, coalesce(segment, 0),
        pruned, {whole_counter_sums}
    FROM finer
    WHERE article_id IS NULL
    GROUP BY site_id, pruned, GROUPING SETS ((day, segment), day, (quarter, segment), quarter)
)
