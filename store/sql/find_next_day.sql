-- The first moment from some time on at which a site has a view or a rollup, and its zone.
SELECT timezone, least(
    (SELECT min(started_at) FROM views WHERE site_id = :site AND started_at >= :after),
    (
        SELECT min(starts_at) FROM unnest(CAST(:tiers AS smallint[])) AS each_tier, LATERAL (
            SELECT min(starts_at) AS starts_at FROM rollups
            WHERE site_id = :site AND tier = each_tier AND starts_at >= :after
        ) AS firsts
    )
) AS moment
FROM sites WHERE id = :site
