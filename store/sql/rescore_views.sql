UPDATE views
SET (bounce, shallow, scan, idle, read, long_read, mode_model) = (
    batch.bounce, batch.shallow, batch.scan, batch.idle, batch.read, batch.long_read,
    batch.mode_model
)
FROM {batch}
WHERE views.id = batch.id
