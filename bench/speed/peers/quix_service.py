"""Coverset's job in Quix Streams: exactly once, with both topics repartitioned by id and a durable join.

It is spared what would slow it. Its window lives in memory, neither saved nor shared between instances. It has no
guard, monitor, expiry or checks of the rows. Both inputs go to one join topic, which avoids the buffering that
`concat` brings, and tickets are bytes.
"""

import json
import struct
import sys
from random import Random
from typing import Any

import numpy as np
import orjson
from quixstreams import Application, State
from quixstreams.checkpointing import Checkpoint
from quixstreams.models import Serializer, TopicConfig
from raps import ALPHA, Window, early_exit_set, label_score

WINDOW = 2000
LABEL = struct.Struct("<i")
DRAW = struct.Struct("<d")

wiring = json.loads(sys.argv[1])
is_packed = "--packed" in wiring["flags"]
window = Window(WINDOW)
draw = Random(1).random
joined = 0


def answer(value: Any, key: bytes, _timestamp: int, _headers: Any) -> tuple[dict, bytes]:
    if is_packed:
        event_id, probs = key.decode(), np.frombuffer(value, np.float32)
    else:
        event_id, probs = value["id"], np.array(value["probs"], np.float32)
    u, threshold = draw(), window.threshold
    is_warming = threshold == np.inf
    members = list(range(len(probs))) if is_warming else early_exit_set(probs, u, threshold)
    record = {
        "id": event_id,
        "model": "default",
        "set": members,
        "alpha": ALPHA,
        "threshold": None if is_warming else threshold,
        "calibrationCount": len(window.ordered),
        "status": "warming" if is_warming else "calibrated",
    }
    return record, DRAW.pack(u) + probs.tobytes()


class SetSerializer(Serializer):
    """Each topic takes its own half of an answer, since a branch in the dataframe would copy the whole."""

    def __call__(self, value: tuple[dict, bytes], ctx: Any) -> bytes:
        return orjson.dumps(value[0])


class JoinSerializer(Serializer):
    def __call__(self, value: tuple[dict, bytes] | dict, ctx: Any) -> bytes:
        return value[1] if type(value) is tuple else LABEL.pack(value["label"])


def join(value: bytes, state: State) -> None:
    """Whichever of a ticket and its label comes first waits for the other."""
    global joined
    other = state.get_bytes("waiting")
    if other is None:
        state.set_bytes("waiting", value)
        return
    state.delete("waiting")
    label, ticket = (value, other) if len(value) == LABEL.size else (other, value)
    probs = np.frombuffer(ticket, np.float32, offset=DRAW.size)
    window.add(label_score(probs, DRAW.unpack_from(ticket)[0], LABEL.unpack(label)[0]))
    joined += 1


def commit_and_report(checkpoint: Checkpoint, **options: Any) -> None:
    """Quix has no hook for after a commit, and the harness counts only committed joins."""
    commit(checkpoint, **options)
    print(joined, flush=True)


commit, Checkpoint.commit = Checkpoint.commit, commit_and_report

interval = wiring["commitIntervalSeconds"]
app = Application(
    broker_address=wiring["broker"],
    consumer_group=wiring["appId"],
    state_dir=wiring["stateDir"],
    processing_guarantee="exactly-once",
    auto_offset_reset="earliest",
    commit_interval=interval,
    # The defaults wait long enough to hold back a commit, a fetch or the next transaction.
    consumer_poll_timeout=min(0.02, interval / 4),
    consumer_extra_config={"fetch.queue.backoff.ms": 10, "fetch.wait.max.ms": 100, "socket.nagle.disable": True},
    producer_extra_config={"retry.backoff.ms": 10, "linger.ms": 1000 * min(0.05, interval), "socket.nagle.disable": True},
    loglevel="WARNING",
)
predictions = app.topic(wiring["predictionsTopic"], value_deserializer="bytes" if is_packed else "json")
labels = app.topic(wiring["labelsTopic"])
sets = app.topic(wiring["setsTopic"], value_serializer=SetSerializer())
by_id = app.topic(
    f"{wiring['appId']}-join",
    value_serializer=JoinSerializer(),
    value_deserializer="bytes",
    config=TopicConfig(num_partitions=wiring["partitions"], replication_factor=1),
)

# Messages keep their key, which is the id, so writing them to the join topic repartitions them.
app.dataframe(predictions).apply(answer, metadata=True).to_topic(sets).to_topic(by_id)
app.dataframe(labels).to_topic(by_id)
app.dataframe(by_id).update(join, stateful=True)
app.run()
