-- The highest seq wins, except that the start is the earliest that any beacon implies. Site,
-- article, device, source and referrer stay as first stored.
INSERT INTO views ({as_given}, visible, reader, traits, from_article, generation)
SELECT {as_given},
    visible AND seen_at >= (SELECT closed_before FROM installation),
    CASE WHEN forgotten.at IS NULL THEN batch.reader END,
    CASE WHEN forgotten.at IS NULL THEN batch.traits END,
    CASE WHEN starts_with(referrer, 'https://') THEN
        (SELECT id FROM articles WHERE url = referrer AND id <> batch.article_id)
    END,
    (SELECT generation FROM installation)
FROM {batch}
    JOIN (SELECT id AS site, pruned_before FROM sites) AS sites ON site = site_id
    LEFT JOIN forgotten ON forgotten.reader = batch.reader AND forgotten.at >= started_at
-- A view that was pruned is still in the rollups, and must not come back.
WHERE CASE WHEN started_at < pruned_before
    THEN (SELECT true FROM views WHERE views.id = batch.id) ELSE true END
ORDER BY id
ON CONFLICT (id) DO UPDATE SET
    started_at = least(views.started_at, excluded.started_at),
    ({running_totals}, reader, traits) = (
        SELECT {running_totals},
            CASE WHEN forgotten.at IS NULL THEN winner.reader END,
            CASE WHEN forgotten.at IS NULL THEN winner.traits END
        FROM (
            SELECT excluded.* WHERE excluded.seq > views.seq
            UNION ALL
            SELECT views.* WHERE excluded.seq <= views.seq
        ) AS winner
        -- A device's clock stands still while it sleeps, so a beacon can imply too late a start.
        LEFT JOIN forgotten ON forgotten.reader = winner.reader
            AND forgotten.at >= least(views.started_at, excluded.started_at)
    )
WHERE excluded.seq > views.seq
    OR (excluded.started_at < views.started_at AND excluded.seen_at IS NOT NULL)
