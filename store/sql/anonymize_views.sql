-- Take the reader and the traits out of some views.
WITH changed AS (
    UPDATE views
    SET reader = NULL, traits = NULL
    WHERE id = ANY (ARRAY(SELECT id FROM views WHERE id = ANY (:ids) ORDER BY id FOR UPDATE))
    RETURNING old AS before, new AS after
)
SELECT count(*), roll_up(array_agg(before), array_agg(after), :alone) FROM changed
