UPDATE views
SET article_id = batch.target
FROM {batch}
WHERE views.article_id = batch.source AND {among}
