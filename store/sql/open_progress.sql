-- How far each open view has got. One that has not said goodbye has gone on since its last beacon.
SELECT {key} AS key, json_build_array(
    json_agg(floor(dwell + date_part('epoch', :now - seen_at))),
    json_agg(floor(engaged)),
    json_agg(length::real / viewport::real)
)::text AS progress
FROM (
    SELECT article_id, dwell, engaged, length, viewport, seen_at, device, source, traits,
        {referring_host} AS referrer
    FROM ({visible_views}) AS views
    WHERE seen_at > :open_after AND seen_at <= :future AND mode_model IS NOT NULL
        AND started_at >= :since AND started_at < :until
) AS facts
WHERE {conditions}
GROUP BY 1
