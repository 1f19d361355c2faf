-- The longest silent of the open views, and those that a wrong clock has dated in the future.
WITH changed AS (
    UPDATE views
    SET visible = false
    WHERE id = ANY (
        ARRAY(
            SELECT id FROM views
            WHERE visible AND seen_at >= (SELECT closed_before FROM installation) AND seen_at < :cutoff
            ORDER BY seen_at
            LIMIT :limit
            FOR UPDATE SKIP LOCKED
        ) || ARRAY(
            SELECT id FROM views WHERE visible AND seen_at > :future
            ORDER BY seen_at
            LIMIT :limit
            FOR UPDATE SKIP LOCKED
        )
    )
    RETURNING old AS before, new AS after
)
SELECT count(*), roll_up(array_agg(before), array_agg(after), :alone) FROM changed
