-- The traits that beacons were allowed to name, and that no segment has any more.
DELETE FROM labels
WHERE site_id = :site AND kind IN ('trait names', 'trait values') AND name NOT IN (
    SELECT unnest(ARRAY[key, key || '=' || value])
    FROM segments, jsonb_each_text(traits)
    WHERE site_id = :site
)
