/* The collectives that compute: random sizes, roots, forms and datatypes, with an operation that does not commute. */
// ranks: 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17
// also with: coll_sm_enable=0
#include "support/forms.h"
#include "support/layouts.h"

static int layout, ordered;
static word salt;

/* A word is the map x -> high * x + low, and two combine by composition. */
static word combine(word left, word right) {
    uint32_t a = left >> 32, b = left, c = right >> 32, d = right;
    return ordered ? (word)(a * c) << 32 | (uint32_t)(a * d + b) : left + right;
}

static void compose_c(void *in, void *inout, MPI_Count *count, MPI_Datatype *type) {
    int bytes;
    MPI_Type_size(*type, &bytes);
    for (long i = 0; i < *count * bytes / 8; i++) {
        word *right = (word *)inout + layout_offset(layout, i);
        *right = combine(((word *)in)[layout_offset(layout, i)], *right);
    }
}

static void compose(void *in, void *inout, int *count, MPI_Datatype *type) { compose_c(in, inout, &(MPI_Count){*count}, type); }

static word operand(int owner, long index) { return (salt + owner * 0x9e3779b97f4a7c15u) * (2 * index + 1) | 1ul << 32; }

/* `a` holds the reduction over the first `ranks` ranks, from element `first` on. */
static void expect_reduced(const array *a, long words, long first, int ranks) {
    for (long i = 0; i < words; i++) {
        word wanted = operand(0, first + i);
        for (int owner = 1; owner < ranks; owner++) wanted = combine(wanted, operand(owner, first + i));
        EQUAL(*at(a, i), wanted);
    }
}

enum { REDUCE, ALLREDUCE, SCAN, EXSCAN, SCATTER_BLOCK, SCATTER, OPERATIONS };

static void check_one(int operation, int words, int in_place) {
    root_choice root = choose_root();
    int first = 0, own = words, counts[32];
    MPI_Count counts_c[32];
    if (operation >= SCATTER_BLOCK) {
        /* Both sides of an intercommunicator share out the same total. */
        words = (words / 2 / (members * peers) + words % 3) * 2 * members * peers;
        for (int r = 0, start = 0; r < members; start += counts[r++]) {
            int uneven = r == members - 1 ? words - start : 2 * (int)(mix(salt + r) % ((words - start) / 4 + 1));
            counts[r] = operation == SCATTER ? uneven : words / members;
            if (r == me) first = start, own = counts[r];
        }
    }
    in_place &= operation != REDUCE || root.is_me;
    array in = new_array(layout, words), out = new_array(layout, in_place ? words : own);
    for (int r = 0; r < members && operation >= SCATTER_BLOCK; r++) counts_c[r] = counts[r] = elements(&in, counts[r]);
    for (long i = 0; i < words; i++) *at(in_place ? &out : &in, i) = operand(me, i);

    MPI_Op op = MPI_SUM;
    if (ordered && salt % 2) MPI_Op_create(compose, 0, &op);
    else if (ordered) MPI_Op_create_c(compose_c, 0, &op);
    void *from = in_place ? MPI_IN_PLACE : in.origin, *to = out.origin;
    int count = elements(&in, own);
    if (operation == REDUCE) COLLECTIVE(Reduce, reduce, from, to, count, in.type, op, root.argument, comm);
    if (operation == ALLREDUCE) COLLECTIVE(Allreduce, allreduce, from, to, count, in.type, op, comm);
    if (operation == SCAN) COLLECTIVE(Scan, scan, from, to, count, in.type, op, comm);
    if (operation == EXSCAN) COLLECTIVE(Exscan, exscan, from, to, count, in.type, op, comm);
    if (operation == SCATTER_BLOCK) COLLECTIVE(Reduce_scatter_block, reduce_scatter_block, from, to, count, in.type, op, comm);
    if (operation == SCATTER)
        COLLECTIVE_WITH(Reduce_scatter, reduce_scatter, (from, to, counts, in.type, op, comm), (from, to, counts_c, in.type, op, comm));
    if (ordered) MPI_Op_free(&op);

    int ranks = operation == SCAN ? me + 1 : operation == EXSCAN ? me : peers;
    if (ranks > 0 && (operation != REDUCE || root.is_me)) expect_reduced(&out, own, first, ranks);
    for (long i = 0; i < words && !in_place; i++) EQUAL(*at(&in, i), operand(me, i));
    free_array(&in), free_array(&out);
}

#ifdef OXMPI
/* Sums whose rounding depends on the order have the same bits at any count, root, rank and form. */
static void check_same_bits(void) {
    enum { DISTINCT = 16, MOST = 48000 };
    static double in[MOST], out[MOST], wanted[DISTINCT];
    for (int i = 0; i < MOST; i++) in[i] = (double)(int64_t)mix(rank * DISTINCT + i % DISTINCT) / (1 << (rank * 7 + i) % 16) / 3;
    for (int i = 0; i < DISTINCT; i++) MPI_Allreduce(in + i, wanted + i, 1, MPI_DOUBLE, MPI_SUM, WORLD);
    for (int count = 3; count <= MOST; count *= 5) {
        int root = below(size), share = count / size / DISTINCT * DISTINCT;
        form = below(FORMS);
        CASE("count %d, form %d", count, form);
        COLLECTIVE(Allreduce, allreduce, in, out, count, MPI_DOUBLE, MPI_SUM, WORLD);
        for (int i = 0; i < count; i++) CHECK(out[i] == wanted[i % DISTINCT]);
        memset(out, 0, sizeof out);
        COLLECTIVE(Reduce, reduce, in, out, count, MPI_DOUBLE, MPI_SUM, root, WORLD);
        for (int i = 0; i < count && rank == root; i++) CHECK(out[i] == wanted[i % DISTINCT]);
        memset(out, 0, sizeof out);
        COLLECTIVE(Reduce_scatter_block, reduce_scatter_block, in, out, share, MPI_DOUBLE, MPI_SUM, WORLD);
        for (int i = 0; i < share; i++) CHECK(out[i] == wanted[i % DISTINCT]);
    }
    MPI_Bcast(memcpy(out, wanted, sizeof wanted), DISTINCT, MPI_DOUBLE, 0, WORLD);
    CHECK(!memcmp(out, wanted, sizeof wanted));
}
#endif

int main(void) {
    start();
    seed = 1000000 * size;
    for (int kind = 0; kind < COMMUNICATORS; kind++) {
        use_communicator(kind);
        for (int step = 0; step < (size <= 4 ? 400 : 80); step++) {
            int operation = below(OPERATIONS), in_place = below(3) == 0 && !inter, words = choose_words(80000);
            form = below(FORMS), ordered = below(2), layout = below(2) * ordered * below(LAYOUTS), salt = mix(seed++);
            CASE("communicator %d step %d: operation %d form %d layout %d in place %d, %d words", kind, step, operation,
                 form, layout, in_place, words);
            if (!inter || (operation != SCAN && operation != EXSCAN)) check_one(operation, words, in_place);
        }
        MPI_Comm_free(&comm);
    }
#ifdef OXMPI
    check_same_bits();
#endif
    return MPI_Finalize();
}
