-- An article for each name that leads to none. The name is taken first, so that of two writers
-- only one makes the article.
WITH named AS (
    INSERT INTO article_names (site_id, kind, name, article_id)
    SELECT :site, :kind, name, nextval(pg_get_serial_sequence('articles', 'id'))
    FROM json_array_elements_text(CAST(:names AS json)) AS name
    ORDER BY name
    ON CONFLICT DO NOTHING
    RETURNING *
)
INSERT INTO articles (id, site_id, url, cms_id)
SELECT article_id, site_id, CASE kind WHEN 'url' THEN name END, CASE kind WHEN 'cms_id' THEN name END
FROM named
