-- Name the segments of some days' views, in case a name was lost.
SELECT name_segments(array_agg(views), :alone)
FROM (
    SELECT DISTINCT ON (device, source, referring_host(referrer), traits, dimensions) views
    FROM views
    WHERE site_id = :site AND started_at >= :since AND started_at < :until AND NOT visible
) AS one_of_each
