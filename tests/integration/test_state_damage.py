"""Damage to any Redis key ends in a clear error or an exact result, never in a crash or a wrong figure."""

import re

import pytest

from harness.deployment import Deployment
from harness.exact import assert_exact, assert_exact_after_rebuild
from harness.group import UNPUBLISHABLE, block_publishing, device_at_home, quicken, unblock_publishing
from harness.reading import HOUR, Reading, now
from harness.stored import restore, shard_key, snapshot

CLEAR_ERROR = r"damaged.*sleet reset --rebuild"


class Saved:
    """Two shards at rest, each with several blobs and archived hours. Unread input needs shard 0's."""

    def __init__(self, deployment):
        self.deployment = deployment
        self.redis = deployment.stack.redis()
        self.readings = []
        quicken(deployment)
        deployment.init(partitions=2)
        replica = deployment.start()
        # The newest readings lie ahead of the clock, so no timer rewrites the keys.
        newest = now() + 9 * 60_000
        for name in "abc":
            devices = [device_at_home(shard, 2, name) for shard in (0, 1)]
            self.produce(
                Reading(d, newest - age * HOUR, 40.0 - 3 * age) for age in (3, 2, 1, 0) for d in devices
            )
            deployment.wait_committed(replica)
        replica.terminate()
        self.produce(
            Reading(device_at_home(0, 2, name), newest - age * HOUR, 5.0) for age in (3, 2) for name in "abc"
        )
        self.snapshot = snapshot(deployment)
        self.head, self.changes, self.archive = self.keys(0)
        self.layout = f"{deployment.group}:layout"
        assert self.redis.llen(self.changes) >= 3
        self.hour = min(self.redis.hkeys(self.archive))

    def produce(self, readings):
        readings = [*readings]
        self.deployment.produce(readings)
        self.readings += readings

    def keys(self, shard):
        return [shard_key(self.deployment, shard, part) for part in ("head", "changes", "archive")]

    def edit_field(self, key, field, edit):
        self.redis.hset(key, field, edit(self.redis.hget(key, field)))

    def edit_blob(self, index, edit):
        self.redis.lset(self.changes, index, edit(self.redis.lindex(self.changes, index)))

    def swap(self, *parts):
        for part in parts:
            zero, one = (shard_key(self.deployment, shard, part) for shard in (0, 1))
            dumps = self.redis.dump(zero), self.redis.dump(one)
            self.redis.restore(one, 0, dumps[0], replace=True)
            self.redis.restore(zero, 0, dumps[1], replace=True)

    def rename_hour(self):
        self.redis.hset(self.archive, flip(0)(self.hour), self.redis.hget(self.archive, self.hour))
        self.redis.hdel(self.archive, self.hour)

    def retype(self, key):
        was_text = self.redis.type(key) == b"string"
        self.redis.delete(key)
        (self.redis.rpush if was_text else self.redis.set)(key, "x")


def flip(at):
    def edit(value):
        changed = bytearray(value)
        changed[at] ^= 1
        return bytes(changed)

    return edit


EDITS = {"flipped": flip(3), "cut": lambda value: value[:-1], "emptied": lambda _: b""}

# Refused before anything is committed, so these can share their topics.
REFUSED_ON_LOADING = {
    **{f"cursor-{n}": lambda s, e=e: s.edit_field(s.head, "cursor", e) for n, e in EDITS.items()},
    **{f"blob-{n}": lambda s, e=e: s.edit_blob(1, e) for n, e in EDITS.items()},
    **{
        f"{f}-deleted": lambda s, f=f: s.redis.hdel(s.head, f)
        for f in ("head", "cursor", "blobs", "archived")
    },
    **{f"{f}-flipped": lambda s, f=f: s.edit_field(s.head, f, flip(0)) for f in ("head", "blobs")},
    "head-not-a-number": lambda s: s.redis.hset(s.head, "head", b"\xff7"),
    "head-huge": lambda s: s.redis.hset(s.head, "head", 2**64 - 1),
    "blob-deleted": lambda s: s.redis.lpop(s.changes),
    "blob-deleted-and-uncounted": lambda s: (s.redis.rpop(s.changes), s.redis.hincrby(s.head, "blobs", -1)),
    "blobs-reordered": lambda s: s.redis.lmove(s.changes, s.changes),
    "changes-deleted": lambda s: s.redis.delete(s.changes),
    "hour-deleted": lambda s: s.redis.hdel(s.archive, s.hour),
    "archive-deleted": lambda s: s.redis.delete(s.archive),
    **{
        f"{k}-retyped": lambda s, k=k: s.retype(getattr(s, k))
        for k in ("head", "changes", "archive", "layout")
    },
    "changes-swapped": lambda s: s.swap("changes"),
    "shards-swapped": lambda s: s.swap("head", "changes", "archive"),
}

# Found only when a late reading needs the hour.
REFUSED_ON_USE = {
    **{f"hour-{n}": lambda s, e=e: s.edit_field(s.archive, s.hour, e) for n, e in EDITS.items()},
    "hour-renamed": Saved.rename_hour,
    "archives-swapped": lambda s: s.swap("archive"),
}


@pytest.fixture(scope="module")
def shared(stack, tmp_path_factory):
    with Deployment(stack, tmp_path_factory.mktemp("damage")) as deployment:
        yield Saved(deployment)


@pytest.fixture
def saved(deployment):
    return Saved(deployment)


def assert_refused(deployment, message=CLEAR_ERROR, status=1):
    log = deployment.run("run", deployment.topology, "--until-end", status=status).log
    assert re.search(message, log), log


def rebuild(deployment):
    deployment.run("reset", deployment.topology, "--rebuild", "--yes")
    deployment.run_until_end()


@pytest.mark.parametrize("damage", REFUSED_ON_LOADING)
def test_damage_is_refused_on_loading(shared, damage):
    restore(shared.deployment, shared.snapshot)
    REFUSED_ON_LOADING[damage](shared)
    assert_refused(shared.deployment)


@pytest.mark.parametrize("edit", EDITS)
def test_a_damaged_layout_is_refused(shared, edit):
    restore(shared.deployment, shared.snapshot)
    shared.redis.set(shared.layout, EDITS[edit](shared.redis.get(shared.layout)))
    assert_refused(shared.deployment, "does not match the stored state.*sleet reset", status=2)


@pytest.mark.parametrize("damage", REFUSED_ON_USE)
def test_a_damaged_hour_is_refused_on_use_and_a_rebuild_mends_it(saved, damage):
    REFUSED_ON_USE[damage](saved)
    assert_refused(saved.deployment)
    rebuild(saved.deployment)
    assert_exact_after_rebuild(saved.deployment, saved.readings)


def test_a_rebuild_clears_keys_of_the_wrong_type(saved):
    for key in (saved.layout, *saved.keys(0), saved.keys(1)[1]):
        saved.retype(key)
    rebuild(saved.deployment)
    assert assert_exact_after_rebuild(saved.deployment, saved.readings)


def test_a_deleted_head_is_rebuilt_over_its_leftovers(saved):
    saved.redis.delete(saved.head)
    assert re.findall(r"shard (\d): Redis lost data", saved.deployment.run_until_end().log) == ["0"]
    assert assert_exact_after_rebuild(saved.deployment, saved.readings)


def test_what_no_figure_depends_on_may_be_damaged(saved):
    saved.redis.delete(saved.layout)
    saved.redis.hset(saved.head, mapping={"token": b"\xff", "at": "never"})
    saved.redis.hdel(saved.keys(1)[0], "token", "at")
    saved.deployment.run("status", saved.deployment.topology)
    saved.deployment.run_until_end()
    assert_exact(saved.deployment, saved.readings)


def test_damage_under_a_live_owner_stops_it(saved):
    replica = saved.deployment.start()
    saved.deployment.wait_committed(replica)
    saved.redis.delete(saved.changes)
    saved.produce([Reading(device_at_home(0, 2), now(), 20.0)])
    replica.wait(1)
    assert re.search(CLEAR_ERROR, replica.log)


@pytest.mark.parametrize("edit", [*EDITS, "deleted"])
def test_a_damaged_outbox_never_costs_its_alert(deployment, edit):
    block_publishing(deployment, partitions=1)
    deployment.produce([Reading("a", now(), 40.0), UNPUBLISHABLE])
    replica = deployment.start()
    replica.wait_for_log("cannot publish to .*rejects")
    replica.terminate()
    unblock_publishing(deployment)

    head = shard_key(deployment, 0, "head")
    with deployment.stack.redis() as redis:
        outbox = redis.hget(head, "outbox")
        assert outbox
        if edit == "deleted":
            redis.hdel(head, "outbox")
        else:
            redis.hset(head, "outbox", EDITS[edit](outbox))
    assert_refused(deployment)
    rebuild(deployment)
    outputs = deployment.outputs()
    assert (len(outputs.limit_alerts), outputs.reject_reasons) == (1, ["malformed"])
