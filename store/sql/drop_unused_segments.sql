-- Those that no view has taken up since they were found. Tiers 6 and 12 are the site's days.
DELETE FROM segments
WHERE site_id = :site AND id IN (
    SELECT unnest(CAST(:ids AS bigint[]))
    EXCEPT
    SELECT segment FROM rollups WHERE site_id = :site AND tier IN (6, 12) AND views > 0
)
