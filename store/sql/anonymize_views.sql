UPDATE views
SET reader = NULL, traits = NULL
WHERE id = ANY (ARRAY(SELECT id FROM views WHERE id = ANY (:ids) ORDER BY id FOR UPDATE))
