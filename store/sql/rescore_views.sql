-- Give views the posteriors of another mixture.
WITH batch AS (
    SELECT unnest(CAST(:id AS uuid[])) AS id,
        unnest(CAST(:bounce AS real[])) AS bounce,
        unnest(CAST(:shallow AS real[])) AS shallow,
        unnest(CAST(:scan AS real[])) AS scan,
        unnest(CAST(:idle AS real[])) AS idle,
        unnest(CAST(:read AS real[])) AS read,
        unnest(CAST(:long_read AS real[])) AS long_read,
        unnest(CAST(:mode_model AS int[])) AS mode_model
),
changed AS (
    UPDATE views
    SET (bounce, shallow, scan, idle, read, long_read, mode_model) = (
        batch.bounce, batch.shallow, batch.scan, batch.idle, batch.read, batch.long_read,
        batch.mode_model
    )
    FROM batch
    WHERE views.id = batch.id
    RETURNING old AS before, new AS after
)
SELECT count(*), roll_up(array_agg(before), array_agg(after), :alone) FROM changed
