-- Delete those of some views that are of an import or of a removed article, and take them off.
WITH changed AS (
    DELETE FROM views
    WHERE id = ANY (ARRAY(
        SELECT id FROM views
        WHERE id = ANY (:ids) AND (
            import_id = CAST(:import_id AS int)
            OR article_id IN (SELECT article_id FROM retired_articles WHERE target IS NULL)
        )
        ORDER BY id
        FOR UPDATE
    ))
    RETURNING old AS before
)
SELECT count(*), roll_up(array_agg(before), NULL, :alone) FROM changed
