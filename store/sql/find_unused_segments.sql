-- The segments that have traits, and no views.
SELECT id FROM segments
WHERE site_id = :site AND traits IS NOT NULL AND NOT EXISTS (
    -- Tier 2 is the site's quarters by segment, which a change of zone leaves as they are.
    SELECT FROM rollups WHERE site_id = :site AND tier = 2 AND segment = segments.id AND views > 0
)
