"""dwell, with fetches that wait 50 ms at most.

Kafka answers a waiting fetch as soon as a record comes. The mock lets all of Faust's 1.5 s pass.
"""

from aiokafka import AIOKafkaConsumer

from dwell.cli.main import run

if __name__ == "__main__":
    create = AIOKafkaConsumer.__init__
    AIOKafkaConsumer.__init__ = lambda *given, **options: create(
        *given, **options | {"fetch_max_wait_ms": 50}
    )
    run()
