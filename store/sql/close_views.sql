UPDATE views
SET visible = false
WHERE id = ANY (ARRAY(
    SELECT id FROM views
    WHERE visible AND seen_at >= (SELECT closed_before FROM installation) AND seen_at < :cutoff
    ORDER BY id
    FOR UPDATE
))
