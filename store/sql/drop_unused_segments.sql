DELETE FROM segments
WHERE site_id = :site AND traits IS NOT NULL AND NOT EXISTS (
    -- Tier 6 is the site's days by segment.
    SELECT FROM rollups WHERE site_id = :site AND tier = 6 AND segment = segments.id AND views > 0
)
