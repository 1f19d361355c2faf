-- Those that no view has taken up since they were found. Tier 6 is the site's days by segment.
DELETE FROM segments
WHERE site_id = :site AND id = ANY (:ids) AND id NOT IN (
    SELECT segment FROM rollups
    WHERE site_id = :site AND tier = 6 AND segment = ANY (:ids) AND views > 0
)
