-- Once an article's views have moved, its rollups are empty but for those of pruned views.
WITH gone AS (
    DELETE FROM rollups USING {batch} WHERE article_id = batch.source
    RETURNING rollups.*, batch.target
)
INSERT INTO rollups (site_id, tier, starts_at, article_id, segment, pruned, {counters})
SELECT site_id, tier, starts_at, target, segment, pruned, {counters} FROM gone WHERE pruned
ON CONFLICT ON CONSTRAINT rollups_pkey DO UPDATE SET {counter_increments}
