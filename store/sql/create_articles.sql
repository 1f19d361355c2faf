-- An article for each name that leads to none. The name is taken first, so that of two writers
-- only one makes the article.
WITH named AS (
    INSERT INTO article_names (site_id, kind, name, article_id)
    SELECT :site, :kind, name, nextval(pg_get_serial_sequence('articles', 'id'))
    FROM json_array_elements_text(CAST(:names AS json)) AS given (name)
    WHERE NOT EXISTS (
        SELECT FROM article_names AS known
        WHERE known.site_id = :site AND known.kind = :kind AND known.name = given.name OFFSET 0
    )
    ORDER BY name
    ON CONFLICT DO NOTHING
    RETURNING *
)
INSERT INTO articles (id, site_id, import_id, url, cms_id)
SELECT article_id, site_id, CAST(:import_id AS int),
    CASE kind WHEN 'url' THEN name END, CASE kind WHEN 'cms_id' THEN name END
FROM named
