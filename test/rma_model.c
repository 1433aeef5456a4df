/* Random puts, gets and accumulates through random datatypes, against a model of each window.
 * Each origin has a zone of its own in every target, so the model is exact; then all contend for one zone. */
// ranks: 1 2 3
// also with: osc=pt2pt
// also with: btl_sm_single_copy_mechanism=none
#include "support/rma.h"

enum { ZONE = 160 << 10, STEPS = 60 };
enum { PUT, GET, ACCUMULATE, GET_ACCUMULATE, FETCH_AND_OP, COMPARE_AND_SWAP, CALLS };

typedef struct {
    double value;
    int index;
} Located;

static struct {
    MPI_Datatype type;
    int extent;
} elements[5];
enum { U8, U16, U64, DOUBLE, LOCATED };

/* Whole numbers, so that sums of doubles are exact. */
static void randomise(int element, char *at) {
    uint64_t bits = mix(seed++);
    if (element == DOUBLE) *(double *)at = (double)(bits % 100);
    else if (element == LOCATED) ((Located *)at)->value = (double)(bits % 4), ((Located *)at)->index = bits >> 60;
    else memcpy(at, &bits, elements[element].extent);
}

static void copy(int element, char *to, const char *from) {
    memcpy(to, from, element == LOCATED ? 12 : elements[element].extent);
}

static void combine(int element, MPI_Op op, const char *operand, char *target) {
    if (op == MPI_NO_OP) return;
    if (op == MPI_REPLACE) {
        copy(element, target, operand);
    } else if (element == LOCATED) {
        const Located *a = (const Located *)operand, *b = (const Located *)target;
        if (a->value == b->value ? a->index < b->index : (a->value > b->value) == (op == MPI_MAXLOC))
            copy(element, target, operand);
    } else if (element == DOUBLE) {
        double a = *(const double *)operand, *b = (double *)target;
        *b = op == MPI_SUM ? a + *b : (a > *b) == (op == MPI_MAX) ? a : *b;
    } else {
        uint64_t a = 0, b = 0;
        copy(element, (char *)&a, operand), copy(element, (char *)&b, target);
        b = op == MPI_SUM    ? a + b
            : op == MPI_PROD ? a * b
            : op == MPI_BXOR ? a ^ b
            : op == MPI_BAND ? a & b
            : op == MPI_LOR  ? a || b
            : (a > b) == (op == MPI_MAX) ? a
                                         : b;
        copy(element, target, (char *)&b);
    }
}

static MPI_Op random_op(int element, int fetches) {
    MPI_Op ops[] = {MPI_REPLACE, MPI_SUM, MPI_MAX, MPI_MIN, MPI_PROD, MPI_BXOR, MPI_BAND, MPI_LOR};
    MPI_Op for_pairs[] = {MPI_REPLACE, MPI_MAXLOC, MPI_MINLOC};
    if (fetches && !below(5)) return MPI_NO_OP;
    return element == LOCATED ? for_pairs[below(3)] : ops[below(element == DOUBLE ? 4 : LENGTH(ops))];
}

/* A buffer of `n` elements, whose places in elements from its start are all below 3 * n. */
typedef struct {
    MPI_Datatype type;
    int count, derived, *places;
} Shape;

static Shape random_shape(int element, int n, int plain) {
    Shape shape = {elements[element].type, n, 0, malloc(n * sizeof(int))};
    int style = plain ? 0 : below(5), block = n % 3 ? 1 : 3;
    for (int i = 0; i < n; i++) {
        int places[] = {i, i / block * 2 * block + i % block, 3 * i + below(3), 2 * (n - 1 - i), 2 * i};
        shape.places[i] = places[style];
    }
    if (style == 0) return shape;
    if (style == 1) MPI_Type_vector(n / block, block, 2 * block, shape.type, &shape.type);
    else if (style == 4) MPI_Type_create_resized(shape.type, 0, 2 * elements[element].extent, &shape.type);
    else MPI_Type_create_indexed_block(n, 1, shape.places, shape.type, &shape.type);
    MPI_Type_commit(&shape.type);
    shape.count = style == 4 ? n : 1, shape.derived = 1;
    return shape;
}

static void drop_shape(Shape *shape) {
    if (shape->derived) MPI_Type_free(&shape->type);
    free(shape->places);
}

/* What a call in flight must have fetched by the time that it completes. */
typedef struct {
    char *given, *got, *wanted;
    int bytes, step;
} Pending;
static Pending pending[STEPS];
static int waiting;

static void check_results(void) {
    for (Pending *call = pending; call < pending + waiting; call++) {
        EQUAL(memcmp(call->got, call->wanted, call->bytes) ? call->step : -1, -1);
        free(call->given), free(call->got), free(call->wanted);
    }
    waiting = 0;
}

static void random_call(Window *w, int element, int step, int call, int to, char *zone) {
    int extent = elements[element].extent, room = ZONE / extent, single = call >= FETCH_AND_OP;
    int n = single ? 1 : 1 + below(below(8) ? 40 : room / 3), first = below(below(2) ? 3 : room - 3 * n + 1);
    if (first + 3 * n > room) first = 0;
    int fetches = call != PUT && call != ACCUMULATE, large = below(2), bytes = 3 * n * extent;
    MPI_Op op = call == PUT ? MPI_REPLACE : call == GET ? MPI_NO_OP : random_op(element, fetches);
    Shape o = random_shape(element, n, single), r = random_shape(element, n, single);
    Shape t = random_shape(element, n, single);
    char *given = calloc(bytes, 1), *got = calloc(bytes, 1), *wanted = calloc(bytes, 1), *model = zone + first * extent;
    uint64_t compared = 1;
    if (call == COMPARE_AND_SWAP) {
        if (below(2)) copy(element, (char *)&compared, model);
        op = memcmp(&compared, model, extent) ? MPI_NO_OP : MPI_REPLACE;
    }
    for (int i = 0; i < n; i++) {
        randomise(element, given + o.places[i] * extent);
        if (fetches) copy(element, wanted + r.places[i] * extent, model + t.places[i] * extent);
        combine(element, op, given + o.places[i] * extent, model + t.places[i] * extent);
    }

    MPI_Aint at = w->start[to] + rank * ZONE + first * extent;
    MPI_Request request = MPI_REQUEST_NULL;
#define EITHER(Name, Requested, ...)                                                                       \
    (below(3) ? (large ? Name##_c(__VA_ARGS__, w->win) : Name(__VA_ARGS__, w->win))                        \
              : (large ? Requested##_c(__VA_ARGS__, w->win, &request) : Requested(__VA_ARGS__, w->win, &request)))
#define ORIGIN given, o.count, o.type
#define RESULT got, r.count, r.type
#define TARGET to, at, t.count, t.type
    if (call == PUT) EITHER(MPI_Put, MPI_Rput, ORIGIN, TARGET);
    if (call == GET) EITHER(MPI_Get, MPI_Rget, RESULT, TARGET);
    if (call == ACCUMULATE) EITHER(MPI_Accumulate, MPI_Raccumulate, ORIGIN, TARGET, op);
    if (call == GET_ACCUMULATE) EITHER(MPI_Get_accumulate, MPI_Rget_accumulate, ORIGIN, RESULT, TARGET, op);
    if (call == FETCH_AND_OP) MPI_Fetch_and_op(given, got, t.type, to, at, op, w->win);
    if (call == COMPARE_AND_SWAP) MPI_Compare_and_swap(given, &compared, got, t.type, to, at, w->win);
    drop_shape(&o), drop_shape(&r), drop_shape(&t);

    if (request != MPI_REQUEST_NULL) {
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        EQUAL(memcmp(got, wanted, bytes) ? step : -1, -1);
    } else if (call == COMPARE_AND_SWAP || !below(6)) {
        if (below(2)) MPI_Win_flush_local(to, w->win);
        else MPI_Win_flush_local_all(w->win);
        EQUAL(memcmp(got, wanted, bytes) ? step : -1, -1);
    }
    pending[waiting++] = (Pending){given, got, wanted, bytes, step};
}

static void own_zones(int kind, int element) {
    Window w = open_window(kind, size * ZONE);
    char *model = calloc(size, ZONE), *expected = malloc(size * ZONE);
    MPI_Win_lock_all(0, w.win);
    for (int step = 0; step < STEPS; step++) {
        int call = below(element < DOUBLE ? CALLS : CALLS - 1), to = below(size);
        /* Only accumulates are ordered among themselves. */
        if (call <= GET) MPI_Win_flush(to, w.win);
        random_call(&w, element, step, call, to, model + to * ZONE);
        if (call <= GET) MPI_Win_flush_all(w.win), check_results();
    }
    MPI_Win_unlock_all(w.win);
    check_results();
    MPI_Alltoall(model, ZONE, MPI_BYTE, expected, ZONE, MPI_BYTE, WORLD);
    MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, w.win);
    EQUAL(memcmp(w.memory, expected, size * ZONE), 0);
    MPI_Win_unlock(rank, w.win);
    close_window(&w);
    free(model), free(expected);
}

/* Every kind of accumulate adds to the same counters at one rank, which takes part too. No update may be lost. */
static void one_zone(int kind) {
    enum { COUNTERS = 1500, ROUNDS = 300 };
    static uint64_t ones[COUNTERS], old[COUNTERS], added[COUNTERS], total[COUNTERS];
    Window w = open_window(kind, sizeof total);
    int to = size > 1;
    for (int i = 0; i < COUNTERS; i++) ones[i] = 1, added[i] = 0;
    MPI_Win_lock_all(0, w.win);
    for (int round = 0; round < ROUNDS; round++) {
        int call = below(4), n = call < 2 ? 1 + below(COUNTERS / 3) : 1;
        Shape t = random_shape(U64, n, call >= 2);
        if (call == 0) MPI_Accumulate(ones, n, MPI_UINT64_T, to, w.start[to], t.count, t.type, MPI_SUM, w.win);
        if (call == 1)
            MPI_Get_accumulate(ones, n, MPI_UINT64_T, old, n, MPI_UINT64_T, to, w.start[to], t.count, t.type, MPI_SUM,
                               w.win);
        if (call == 2) MPI_Fetch_and_op(ones, old, MPI_UINT64_T, to, w.start[to], MPI_SUM, w.win);
        for (uint64_t guess = 0, next; call == 3; guess = old[0]) {
            next = guess + 1;
            MPI_Compare_and_swap(&next, &guess, old, MPI_UINT64_T, to, w.start[to], w.win);
            MPI_Win_flush(to, w.win);
            if (old[0] == guess) break;
        }
        MPI_Win_flush(to, w.win);
        for (int i = 0; i < n; i++) added[t.places[i]]++;
        drop_shape(&t);
    }
    MPI_Allreduce(added, total, COUNTERS, MPI_UINT64_T, MPI_SUM, WORLD);
    MPI_Win_sync(w.win);
    for (int i = 0; i < COUNTERS && rank == to; i++) EQUAL(((uint64_t *)w.memory)[i], total[i]);
    MPI_Win_unlock_all(w.win);
    close_window(&w);
}

int main(int argc, char **argv) {
    start();
    MPI_Datatype types[] = {MPI_UINT8_T, MPI_UINT16_T, MPI_UINT64_T, MPI_DOUBLE, MPI_DOUBLE_INT};
    for (int i = 0, extents[] = {1, 2, 8, 8, sizeof(Located)}; i < LENGTH(types); i++)
        elements[i].type = types[i], elements[i].extent = extents[i];
    int base = argc > 1 ? atoi(argv[1]) : 1;
    seed = mix(1000 * base + rank);
    for (int kind = 0; kind < KINDS; kind++) {
        for (int element = 0; element < LENGTH(elements); element++) {
            CASE("(seed %d, window kind %d, element %d)", base, kind, element);
            own_zones(kind, element);
        }
        CASE("(seed %d, window kind %d, contending)", base, kind);
        one_zone(kind);
    }
    MPI_Finalize();
}
