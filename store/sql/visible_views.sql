-- The site's views that are not rolled up: the open ones, and those only just fallen silent.
-- OFFSET keeps a caller's conditions out, so that only their own index is ever used.
SELECT * FROM views
WHERE visible AND site_id = :site
    AND seen_at BETWEEN (SELECT closed_before FROM installation) AND 'infinity'
OFFSET 0
