"""Writes datasets on every rank ("parallel"), or checks them with no MPI ("serial")."""

import sys

import h5py
import numpy as np

NAME = "datasets.h5"
VALUES = np.random.default_rng(7).integers(0, 1000, (403, 517)).astype("f8")
LAYOUTS = {
    "contiguous": {},
    "chunked": {"chunks": (50, 64)},
    "compressed": {"chunks": (50, 64), "compression": "gzip", "shuffle": True},
}
# The part of each of four ranks. The cuts fall inside chunks.
PARTS = {
    "rows": lambda rank: np.s_[101 * rank : 101 * (rank + 1), :],
    "columns": lambda rank: np.s_[:, 130 * rank : 130 * (rank + 1)],
    "interleaved": lambda rank: np.s_[:, rank::4],
}


def parallel():
    from mpi4py import MPI

    assert "oxmpi" in MPI.Get_library_version()
    world = MPI.COMM_WORLD
    with h5py.File(NAME, "w", driver="mpio", comm=world) as file:
        for layout, options in LAYOUTS.items():
            for split, part in PARTS.items():
                dataset = file.create_dataset(f"{layout}/{split}", VALUES.shape, "f8", **options)
                with dataset.collective:
                    dataset[part(world.rank)] = VALUES[part(world.rank)]
    with h5py.File(NAME, "r", driver="mpio", comm=world) as file:
        for layout in LAYOUTS:
            for split in PARTS:
                dataset = file[layout][split]
                for part in PARTS.values():
                    mine = part((world.rank + 1) % 4)
                    got = np.zeros_like(VALUES[mine])
                    # Plain indexing has a shortcut that reads independently.
                    with dataset.collective:
                        dataset.read_direct(got, mine)
                    assert np.array_equal(got, VALUES[mine]), dataset.name


def serial():
    assert not h5py.get_config().mpi
    with h5py.File(NAME, "r") as file:
        for layout in LAYOUTS:
            for split in PARTS:
                dataset = file[layout][split]
                assert np.array_equal(dataset[...], VALUES), dataset.name
                assert (dataset.id.get_storage_size() < VALUES.nbytes / 2) == (layout == "compressed")


{"parallel": parallel, "serial": serial}[sys.argv[1]]()
