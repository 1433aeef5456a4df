/* Runs a collective in any of its forms: blocking, nonblocking or persistent, with int or large counts. */
#ifndef FORMS_H
#define FORMS_H

#include "check.h"

enum { BLOCKING, NONBLOCKING, PERSISTENT, BLOCKING_C, NONBLOCKING_C, PERSISTENT_C, EXTENSION, FORMS };

static int form;

#ifdef OPEN_MPI
#include <mpi-ext.h>
#define EXTENSION_NAME(Name) MPIX_##Name##_init
#else
#define EXTENSION_NAME(Name) MPI_##Name##_init
#endif

static inline void complete_form(MPI_Request *request) {
    int persistent = form == PERSISTENT || form == PERSISTENT_C || form == EXTENSION;
    if (persistent) MPI_Start(request);
    MPI_Wait(request, MPI_STATUS_IGNORE);
    if (persistent) MPI_Request_free(request);
    CHECK(*request == MPI_REQUEST_NULL);
}

#define UNWRAP(...) __VA_ARGS__

/* `ints` and `large` are the two argument lists, in parentheses. */
#define COLLECTIVE_WITH(Name, name, ints, large)                                                                       \
    do {                                                                                                               \
        MPI_Request request = MPI_REQUEST_NULL;                                                                        \
        if (form == BLOCKING) MPI_##Name ints;                                                                         \
        if (form == BLOCKING_C) MPI_##Name##_c large;                                                                  \
        if (form == NONBLOCKING) MPI_I##name(UNWRAP ints, &request);                                                   \
        if (form == NONBLOCKING_C) MPI_I##name##_c(UNWRAP large, &request);                                            \
        if (form == PERSISTENT) MPI_##Name##_init(UNWRAP ints, MPI_INFO_NULL, &request);                               \
        if (form == PERSISTENT_C) MPI_##Name##_init_c(UNWRAP large, MPI_INFO_NULL, &request);                          \
        if (form == EXTENSION) EXTENSION_NAME(Name)(UNWRAP ints, MPI_INFO_NULL, &request);                             \
        complete_form(&request);                                                                                       \
    } while (0)

#define COLLECTIVE(Name, name, ...) COLLECTIVE_WITH(Name, name, (__VA_ARGS__), (__VA_ARGS__))

/* The communicator of the current case, as this rank sees it. */
static MPI_Comm comm;
static int me, members, peers, inter;

/* The world, a reordered part of it, or an intercommunicator between two unequal parts. */
enum { WHOLE, REORDERED, TWO_SIDES, COMMUNICATORS };
static int side;

static inline void use_communicator(int kind) {
    side = kind != WHOLE && rank % 3 == 1;
    inter = kind == TWO_SIDES && size > 1;
    MPI_Comm_split(WORLD, side, kind == REORDERED ? -rank : rank, &comm);
    if (inter) {
        MPI_Comm half = comm;
        MPI_Intercomm_create(half, 0, WORLD, !side, 0, &comm);
        MPI_Comm_free(&half);
    }
    MPI_Comm_rank(comm, &me);
    MPI_Comm_size(comm, &members);
    peers = members;
    if (inter) MPI_Comm_remote_size(comm, &peers);
}

/* A random root. `argument` is what this rank passes for it. */
typedef struct {
    int rank, argument, is_me, has_block;
} root_choice;

static inline root_choice choose_root(void) {
    int ours = below(2) == side || !inter, chosen = below(1 << 20) % (ours ? members : peers);
    int is_me = ours && chosen == me;
    int argument = !inter || !ours ? chosen : is_me ? MPI_ROOT : MPI_PROC_NULL;
    return (root_choice){chosen, argument, is_me, !inter || !ours};
}

/* An even number of words, mostly few, and sometimes past each size at which an algorithm changes. */
static inline int choose_words(int most) {
    static const int limits[] = {1, 4, 4, 20, 20, 300, 300, 2500, 9000, 40000};
    int limit = limits[below(LENGTH(limits))];
    return 2 * below(limit < most / 2 ? limit : most / 2);
}

#endif
