-- Note where each partition's log ends, without waiting for a worker that is moving its position.
UPDATE stream_positions AS held
SET seen_end = ends.seen_end
FROM unnest(CAST(:partition AS int[]), CAST(:seen_end AS bigint[])) AS ends (partition, seen_end)
WHERE held.topic = :topic AND held.partition = ends.partition AND held.partition IN (
    SELECT partition FROM stream_positions WHERE topic = :topic FOR UPDATE SKIP LOCKED
)
