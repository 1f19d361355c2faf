-- Move each partition's position past a run of records, unless that would leave a gap.
WITH runs AS (
    SELECT unnest(CAST(:partition AS int[])) AS partition,
        unnest(CAST(:first_offset AS bigint[])) AS first_offset,
        unnest(CAST(:next_offset AS bigint[])) AS next_offset,
        unnest(CAST(:last_timestamp AS bigint[])) AS last_timestamp
)
UPDATE stream_positions AS held
SET next_offset = runs.next_offset, last_timestamp = runs.last_timestamp, moved_at = now()
FROM runs
WHERE held.topic = :topic AND held.partition = runs.partition
    AND held.next_offset >= runs.first_offset AND held.next_offset < runs.next_offset
