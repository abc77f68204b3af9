"""Simulated rooms. Each is computed once per machine and kept in the user's cache folder."""

import contextlib
import hashlib
import threading
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import lru_cache
from importlib.metadata import version

import numpy as np
from platformdirs import user_cache_path

from spoofgauge import seeds
from spoofgauge.audio.samples import Audio
from spoofgauge.storage.files import atomic, key

HEIGHT_M = 2.7
TALKER_HEIGHT_M = 1.1
WALL_CLEARANCE_M = 0.15
BANK_SEED = 2019
REVISION = 1
CHECKSUM_BYTES = 32

# The three classes of each factor in ASVspoof 2019's physical access set.
FLOOR_AREAS_M2 = ((2, 5), (5, 10), (10, 20))
T60S_S = ((0.05, 0.2), (0.2, 0.6), (0.6, 1.0))
DISTANCES_M = ((0.1, 0.5), (0.5, 1.0), (1.0, 1.5))
REPLAY_ROOMS = 27
REVERB_ROOMS = 8


@dataclass(frozen=True)
class Room:
    floor_area_m2: float
    t60_s: float
    distance_m: float


def replay_room(index: int) -> tuple[Room, Room]:
    """One room, heard by the attacker's microphone and by the system's. The bank has every mix of classes."""
    rng = seeds.generator(BANK_SEED, "replay", str(index))
    area, t60, distance = index // 9, index // 3 % 3, index % 3
    area_m2, t60_s = rng.uniform(*FLOOR_AREAS_M2[area]), rng.uniform(*T60S_S[t60])
    attacker_m, system_m = rng.uniform(*DISTANCES_M[(area + t60 + distance) % 3]), rng.uniform(*DISTANCES_M[distance])
    return Room(area_m2, t60_s, attacker_m), Room(area_m2, t60_s, system_m)


def reverb_room(index: int, t60_s: float) -> Room:
    rng = seeds.generator(BANK_SEED, "reverb", str(index))
    return Room(rng.uniform(12, 40), t60_s, rng.uniform(0.5, 2))


@lru_cache(maxsize=128)
def impulse_response(room: Room, sample_rate: int) -> Audio:
    """The room's response, from the arrival of the direct sound."""
    name = key(asdict(room), sample_rate, REVISION, version("pyroomacoustics"))
    path = user_cache_path("spoofgauge") / "rooms" / f"{name}.f32"
    # A cache that is damaged, or cannot be read or written, costs time and not the result.
    with contextlib.suppress(OSError):
        stored = path.read_bytes()
        if stored[:CHECKSUM_BYTES] == hashlib.sha256(stored[CHECKSUM_BYTES:]).digest():
            return np.frombuffer(stored, np.float32, offset=CHECKSUM_BYTES)
    response = _simulate(room, sample_rate)
    with contextlib.suppress(OSError), atomic(path) as partial:
        partial.write_bytes(hashlib.sha256(response.tobytes()).digest() + response.tobytes())
    return response


def _simulate(room: Room, sample_rate: int) -> Audio:
    import pyroomacoustics as acoustics

    # The shape depends on the area alone, so that both microphones of a replay stand in one room.
    width_m = np.sqrt(room.floor_area_m2 / seeds.generator(BANK_SEED, str(room.floor_area_m2)).uniform(1.1, 1.6))
    size_m = np.array([room.floor_area_m2 / width_m, width_m, HEIGHT_M])
    surface_m2 = 2 * (room.floor_area_m2 + HEIGHT_M * (size_m[0] + size_m[1]))
    # Eyring's formula: Sabine's asks for an absorption above 1 in the driest rooms.
    absorption = 1 - np.exp(-0.161 * size_m.prod() / (surface_m2 * room.t60_s))
    rng = seeds.generator(BANK_SEED, key(asdict(room)))
    while True:
        talker_m = rng.uniform(WALL_CLEARANCE_M, size_m[:2] - WALL_CLEARANCE_M)
        angle = rng.uniform(0, 2 * np.pi)
        microphone_m = talker_m + room.distance_m * np.array([np.cos(angle), np.sin(angle)])
        if np.all((microphone_m > WALL_CLEARANCE_M) & (microphone_m < size_m[:2] - WALL_CLEARANCE_M)):
            break

    # Image sources give the early reflections. Rays give the tail, which would take millions of images.
    material = acoustics.Material(float(absorption), scattering=0.3)
    simulation = acoustics.ShoeBox(size_m, fs=sample_rate, materials=material, max_order=3, ray_tracing=True)
    simulation.set_ray_tracing(n_rays=2000, receiver_radius=0.3, time_thres=1.2 * room.t60_s + 0.05)
    simulation.add_source([*talker_m, TALKER_HEIGHT_M])
    simulation.add_microphone([*microphone_m, TALKER_HEIGHT_M])
    with _repeatable(rng):
        simulation.compute_rir()
    arrival = round(room.distance_m / simulation.c * sample_rate) + acoustics.constants.get("frac_delay_length") // 2
    return simulation.rir[0][0][arrival:].astype(np.float32)


_SIMULATING = threading.Lock()


@contextlib.contextmanager
def _repeatable(rng: np.random.Generator) -> Iterator[None]:
    """pyroomacoustics has one generator and one thread count for the whole process, so they are only borrowed."""
    import pyroomacoustics as acoustics

    with _SIMULATING:
        their_rng, their_threads = acoustics.random.get_rng(), acoustics.constants.get("num_threads")
        acoustics.random.seed(numpy=int(rng.integers(2**31)), libroom=int(rng.integers(2**31)))
        acoustics.constants.set("num_threads", 1)  # sums would otherwise follow the core count
        try:
            yield
        finally:
            acoustics.random.seed(numpy=their_rng)
            acoustics.constants.set("num_threads", their_threads)
