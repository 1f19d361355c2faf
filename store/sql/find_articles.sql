-- The article that each name leads to, and a revision that changes whenever its row does.
-- OFFSET holds the planner to a lookup in the index for each name, whatever it expects of them.
SELECT wanted, found.*
FROM json_array_elements_text(CAST(:names AS json)) AS wanted, LATERAL (
    SELECT id, url, cms_id, articles.xmin::text AS revision
    FROM article_names JOIN articles ON id = article_id
    WHERE article_names.site_id = :site AND kind = :kind AND name = wanted
    OFFSET 0
) AS found
