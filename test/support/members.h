/* Checks on who is in a communicator. */
#ifndef MEMBERS_H
#define MEMBERS_H

#include "check.h"

/* Its peers are the world's ranks first, first + step and so on, and they can be reached. Then it is freed. */
static inline void expect_peers(MPI_Comm *comm, int count, int first, int step) {
    int inter, peers, got[64];
    MPI_Comm_test_inter(*comm, &inter);
    (inter ? MPI_Comm_remote_size : MPI_Comm_size)(*comm, &peers);
    EQUAL(peers, count);
    MPI_Allgather(&rank, 1, MPI_INT, got, 1, MPI_INT, *comm);
    for (int i = 0; i < count; i++) EQUAL(got[i], first + i * step);
    MPI_Comm_free(comm);
    CHECK(*comm == MPI_COMM_NULL);
}

/* How many of the world's ranks are even, for a parity of 0, or odd. */
static inline int of_parity(int parity) { return (size + 1 - parity) / 2; }

static inline MPI_Group group_of_parity(MPI_Group world, int parity) {
    MPI_Group group = MPI_GROUP_EMPTY;
    if (parity < size) MPI_Group_range_incl(world, 1, (int[][3]){{parity, size - 1, 2}}, &group);
    return group;
}

#endif
