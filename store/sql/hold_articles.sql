-- Lock some articles, and give what describes each as JSON.
SELECT to_json(held)::text
FROM (
    SELECT id, title, author, authors, section, published_at, tags, image, origins, headlines,
        ballot, fetch_after, fetch_attempts, CASE WHEN :with_text THEN text END AS text
    FROM articles
    WHERE id = ANY (CAST(:ids AS bigint[]))
    ORDER BY id
    FOR NO KEY UPDATE
) AS held
