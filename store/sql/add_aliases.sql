-- Remember other URLs at which articles were shown, up to a limit for each article.
INSERT INTO article_names (site_id, kind, name, article_id)
SELECT site_id, 'alias', name, article_id
FROM (
    SELECT *, row_number() OVER (PARTITION BY article_id) AS place
    FROM json_to_recordset(CAST(:aliases AS json)) AS _ (site_id int, name text, article_id bigint)
) AS given
WHERE CAST(:most AS int) >= place + (
    SELECT count(*) FROM article_names WHERE article_id = given.article_id AND kind = 'alias'
)
ORDER BY site_id, name
ON CONFLICT DO NOTHING
