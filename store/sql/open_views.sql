-- OFFSET keeps a caller's conditions out, so that only the index of open views is ever used.
SELECT * FROM views WHERE visible AND seen_at > :open_after AND site_id = :site OFFSET 0
