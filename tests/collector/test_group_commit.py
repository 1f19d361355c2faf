import asyncio
import threading

from dwell.collector import group_commit
from dwell.core import records
from tests.support.samples import observation


def scenario(sink, steps, patience=5):
    """Run `steps` with a function that writes and returns the HTTP status."""

    async def main():
        commits = group_commit.GroupCommit(sink, patience)

        async def write(count=1):
            return 204 if await commits.write([observation()] * count) else 503

        await steps(write)

    asyncio.run(main())


def test_concurrent_requests_share_one_write():
    writes = []

    async def steps(write):
        assert await asyncio.gather(*(write() for _ in range(50))) == [204] * 50

    scenario(writes.append, steps)
    assert [len(observations) for observations in writes] == [50]


def test_the_head_of_a_burst_is_written_while_the_rest_gathers():
    writes, enough = [], group_commit.ENOUGH_TO_WRITE

    async def steps(write):
        assert set(await asyncio.gather(*(write() for _ in range(3 * enough)))) == {204}

    scenario(writes.append, steps)
    assert [len(observations) for observations in writes] == [enough, 2 * enough]


def test_a_request_that_gives_up_costs_its_group_nothing():
    async def steps(write):
        leaving, staying = asyncio.create_task(write()), asyncio.create_task(write())
        await asyncio.sleep(0)
        leaving.cancel()
        assert await staying == 204

    scenario(lambda _: None, steps)


def test_no_answer_comes_before_the_write_returns():
    written = threading.Event()

    async def steps(write):
        request = asyncio.create_task(write())
        assert not (await asyncio.wait([request], timeout=0.1))[0]
        written.set()
        assert await request == 204

    scenario(lambda _: written.wait(), steps)


def test_a_failed_write_is_refused_and_the_next_is_tried():
    outcomes = [None, ConnectionError()]

    def sink(_):
        if error := outcomes.pop():
            raise error

    async def steps(write):
        assert [await write(), await write()] == [503, 204]

    scenario(sink, steps)


def test_a_stuck_sink_gets_quick_refusals_and_nothing_piles_up():
    unstuck, writes = threading.Event(), []

    async def steps(write):
        assert await write() == 503
        assert await asyncio.wait_for(write(), 0.02) == 503
        unstuck.set()
        await asyncio.sleep(0.1)
        assert await write() == 204

    scenario(lambda batch: (unstuck.wait(), writes.append(len(batch))), steps, patience=0.1)
    assert writes == [1, 1]


def test_after_a_slow_failure_requests_are_refused_at_once_until_a_probe_gets_through(monkeypatch):
    monkeypatch.setattr(group_commit, "_SLOW_FAILURE_SECONDS", 0.01)
    up, writes = threading.Event(), []

    def sink(batch):
        writes.append(len(batch))
        if not up.wait(0.05):
            raise TimeoutError

    async def steps(write):
        for _ in range(5):
            assert await write() == 503
            await asyncio.sleep(0.05)
        up.set()
        while await write() != 204:
            await asyncio.sleep(0.01)

    scenario(sink, steps)
    assert (writes[0], set(writes[1:-1]), writes[-1]) == (1, {0}, 1)


def test_a_full_queue_refuses_more():
    async def steps(write):
        full = group_commit.MAX_WAITING
        assert await asyncio.gather(write(full), write(full), write()) == [204, 204, 503]

    scenario(lambda _: None, steps)


def test_records_are_split_by_bytes_and_lose_nothing():
    observations = [observation(title="é" * (n % 500)) for n in range(3000)]
    encoded = list(records.encode(observations))
    assert max(map(len, encoded)) <= records.MAX_RECORD_BYTES
    assert len(encoded) < 50
    assert [item for record in encoded for item in records.decode(record)] == observations
