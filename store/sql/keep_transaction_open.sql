-- For a transaction that only holds advisory locks, for as long as a job takes. As several
-- statements these go by the simple protocol, which also lets go of the last query's snapshot.
SET LOCAL idle_in_transaction_session_timeout = 0;
SET LOCAL transaction_timeout = 0;
-- So that Postgres notices within a minute when the host is gone.
SET LOCAL tcp_keepalives_idle = 30;
SET LOCAL tcp_keepalives_interval = 3
