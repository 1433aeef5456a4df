/* The collectives that move data: random sizes, roots, forms and datatypes, on each kind of communicator. */
// ranks: 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17
// also with: coll_sm_enable=0
#include "support/forms.h"
#include "support/layouts.h"

enum { MOST_RANKS = 32 };

/* Each rank has its own datatypes. */
static int own_layout(void) { return mix(seed++ * 64 + rank) % LAYOUTS; }

/* A block for each peer: in order and of one length, or else of varying lengths, backward and with gaps. */
typedef struct {
    array data;
    int words[MOST_RANKS], first[MOST_RANKS], counts[MOST_RANKS], displs[MOST_RANKS], bytes[MOST_RANKS];
    MPI_Count counts_c[MOST_RANKS];
    MPI_Aint displs_c[MOST_RANKS], bytes_c[MOST_RANKS];
    MPI_Datatype types[MOST_RANKS];
} blocks;

static int varying, most;
static word salt;

/* Symmetric, so that both ends agree and MPI_IN_PLACE is possible. */
static int words_between(int a, int b) { return varying ? 2 * (int)(mix(salt + (a + 1) * (b + 1)) % (most / 2 + 1)) : most; }

static blocks new_blocks(int partner) {
    blocks b;
    int total = 0;
    for (int i = 0; i < peers; i++) {
        int peer = varying ? peers - 1 - i : i;
        b.words[peer] = words_between(peer, partner), b.first[peer] = total;
        total += b.words[peer] + 2 * varying;
    }
    b.data = new_array(own_layout(), total);
    for (int peer = 0; peer < peers; peer++) {
        b.counts_c[peer] = b.counts[peer] = elements(&b.data, b.words[peer]);
        b.displs_c[peer] = b.displs[peer] = elements(&b.data, b.first[peer]);
        b.bytes_c[peer] = b.bytes[peer] = 8 * layout_offset(b.data.layout == SWAPPED ? PLAIN : b.data.layout, b.first[peer]);
        b.types[peer] = b.data.type;
    }
    return b;
}

static word stream(int from, int to) { return salt + from * MOST_RANKS + to; }

#define ONE(a) elements(&(a), (a).words), (a).type
#define EVEN(b) (b).counts[0], (b).data.type
#define V(b) (b).counts, (b).displs, (b).data.type
#define V_C(b) (b).counts_c, (b).displs_c, (b).data.type

static void bcast(void) {
    root_choice root = choose_root();
    array a = new_array(own_layout(), most);
    if (root.is_me) fill(&a, 0, most, salt);
    COLLECTIVE(Bcast, bcast, a.origin, ONE(a), root.argument, comm);
    if (root.has_block) expect(&a, 0, most, salt);
    free_array(&a);
}

static void gather(int to_all, int in_place) {
    root_choice root = choose_root();
    blocks all = new_blocks(0);
    array own = new_array(own_layout(), words_between(me, 0));
    fill(&own, 0, own.words, stream(me, 0));
    void *from = own.origin, *to = all.data.origin;
    if (in_place && (to_all || root.is_me)) from = MPI_IN_PLACE, fill(&all.data, all.first[me], own.words, stream(me, 0));
    if (to_all && varying)
        COLLECTIVE_WITH(Allgatherv, allgatherv, (from, ONE(own), to, V(all), comm), (from, ONE(own), to, V_C(all), comm));
    else if (to_all) COLLECTIVE(Allgather, allgather, from, ONE(own), to, EVEN(all), comm);
    else if (varying)
        COLLECTIVE_WITH(Gatherv, gatherv, (from, ONE(own), to, V(all), root.argument, comm),
                        (from, ONE(own), to, V_C(all), root.argument, comm));
    else COLLECTIVE(Gather, gather, from, ONE(own), to, EVEN(all), root.argument, comm);
    for (int peer = 0; peer < peers && (to_all || root.is_me); peer++)
        expect(&all.data, all.first[peer], all.words[peer], stream(peer, 0));
    free_array(&all.data), free_array(&own);
}

static void scatter(int in_place) {
    root_choice root = choose_root();
    blocks all = new_blocks(0);
    array own = new_array(own_layout(), words_between(me, 0));
    for (int peer = 0; peer < peers && root.is_me; peer++) fill(&all.data, all.first[peer], all.words[peer], stream(0, peer));
    void *from = all.data.origin, *to = in_place && root.is_me ? MPI_IN_PLACE : own.origin;
    if (varying)
        COLLECTIVE_WITH(Scatterv, scatterv, (from, V(all), to, ONE(own), root.argument, comm),
                        (from, V_C(all), to, ONE(own), root.argument, comm));
    else COLLECTIVE(Scatter, scatter, from, EVEN(all), to, ONE(own), root.argument, comm);
    if (to == MPI_IN_PLACE) expect(&all.data, all.first[me], own.words, stream(0, me));
    else if (root.has_block) expect(&own, 0, own.words, stream(0, me));
    free_array(&all.data), free_array(&own);
}

static void alltoall(int with_types, int in_place) {
    blocks out = new_blocks(me), in = new_blocks(me), *source = in_place ? &in : &out;
    for (int peer = 0; peer < peers; peer++) fill(&source->data, source->first[peer], source->words[peer], stream(me, peer));
    void *from = in_place ? MPI_IN_PLACE : out.data.origin, *to = in.data.origin;
    if (with_types)
        COLLECTIVE_WITH(Alltoallw, alltoallw, (from, out.counts, out.bytes, out.types, to, in.counts, in.bytes, in.types, comm),
                        (from, out.counts_c, out.bytes_c, out.types, to, in.counts_c, in.bytes_c, in.types, comm));
    else if (varying)
        COLLECTIVE_WITH(Alltoallv, alltoallv, (from, V(out), to, V(in), comm), (from, V_C(out), to, V_C(in), comm));
    else COLLECTIVE(Alltoall, alltoall, from, EVEN(out), to, EVEN(in), comm);
    for (int peer = 0; peer < peers; peer++) expect(&in.data, in.first[peer], in.words[peer], stream(peer, me));
    free_array(&out.data), free_array(&in.data);
}

/* No rank leaves before the last has come, which shows on the clock that they share. */
static void barrier(void) {
    MPI_Request request = MPI_REQUEST_NULL;
    double came = MPI_Wtime(), last_came;
    if (form == BLOCKING || form == BLOCKING_C) MPI_Barrier(comm);
    else if (form == NONBLOCKING || form == NONBLOCKING_C) MPI_Ibarrier(comm, &request);
    else if (form == EXTENSION) EXTENSION_NAME(Barrier)(comm, MPI_INFO_NULL, &request);
    else MPI_Barrier_init(comm, MPI_INFO_NULL, &request);
    complete_form(&request);
    double left = MPI_Wtime();
    MPI_Allreduce(&came, &last_came, 1, MPI_DOUBLE, MPI_MAX, comm);
#ifdef OXMPI
    CHECK(left >= last_came);
#endif
    CHECK(left >= came);
}

int main(void) {
    start();
    seed = 1000000 * size;
    for (int kind = 0; kind < COMMUNICATORS; kind++) {
        use_communicator(kind);
        for (int step = 0; step < (size <= 4 ? 500 : 90); step++) {
            int operation = below(7), in_place = below(3) == 0 && !inter;
            form = below(FORMS), varying = below(2), salt = below(1 << 30);
            most = choose_words(operation == 0 ? 100000 : 100000 / size);
            CASE("communicator %d step %d: operation %d form %d varying %d in place %d, %d words", kind, step, operation,
                 form, varying, in_place, most);
            if (operation == 0) bcast();
            else if (operation <= 2) gather(operation == 2, in_place);
            else if (operation == 3) scatter(in_place);
            else if (operation <= 5) alltoall(operation == 5 && varying, in_place);
            else barrier();
        }
        MPI_Comm_free(&comm);
    }
    return MPI_Finalize();
}
