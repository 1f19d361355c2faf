-- The labels that no segment has any more, counted by kind. `kinds` has each dimension's.
WITH own AS (SELECT * FROM segments WHERE site_id = :site),
unused AS (
    SELECT kind, name FROM labels WHERE site_id = :site
    EXCEPT
    SELECT CAST(:kinds AS jsonb) ->> key, value
    FROM own, jsonb_each_text(to_jsonb(own) || coalesce(dimensions, '{}'))
    EXCEPT
    SELECT kind, name FROM own, jsonb_each_text(traits), LATERAL (
        VALUES ('trait names', key), ('trait values', key || '=' || value),
            ('trait combinations', md5(traits::text))
    ) AS used (kind, name)
),
dropped AS (
    DELETE FROM labels WHERE site_id = :site AND (kind, name) IN (TABLE unused) RETURNING kind
)
SELECT kind, count(*) FROM dropped GROUP BY kind
