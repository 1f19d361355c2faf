-- Give views their own traits, unless a later beacon or `forget` has changed them since.
WITH given AS (
    SELECT * FROM json_to_recordset(CAST(:views AS json)) AS given (id uuid, seq int, traits jsonb)
),
changed AS (
    UPDATE views SET traits = given.traits FROM given
    WHERE views.id = given.id AND views.seq = given.seq AND views.traits IS NOT NULL
    RETURNING old AS before, new AS after
)
SELECT count(*), roll_up(array_agg(before), array_agg(after), :alone) FROM changed
