-- Write back what hold_articles.sql gave.
UPDATE articles
SET (
    title, author, authors, section, published_at, tags, image, origins, headlines, ballot,
    fetch_after, fetch_attempts, text
) = (
    given.title, given.author, given.authors, given.section, given.published_at, given.tags,
    given.image, given.origins, given.headlines, given.ballot, given.fetch_after,
    given.fetch_attempts, CASE WHEN :with_text THEN given.text ELSE articles.text END
)
FROM jsonb_populate_recordset(NULL::articles, CAST(:articles AS jsonb)) AS given
WHERE articles.id = given.id
