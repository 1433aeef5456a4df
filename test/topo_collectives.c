// Neighbourhood collectives in every form, on topologies in which one neighbour appears twice.
// ranks: 1 2 4
#include "support/forms.h"
#include "support/layouts.h"

enum { DEGREE = 4 };

/* Who fills each of our blocks, and with which of its own. */
static int sources[DEGREE], their_blocks[DEGREE];

enum { GRID, GRAPH, DISTRIBUTED, SHAPES };

static void use_topology(int shape) {
    int left = (rank + size - 1) % size, right = (rank + 1) % size, index[64], edges[64 * DEGREE];
    if (shape == GRID) {
        // Both ways along the first dimension lead to one rank if there are two; the second has no neighbours.
        MPI_Cart_create(WORLD, 2, (int[]){size, 1}, (int[]){1, 0}, 0, &comm);
        memcpy(sources, (int[]){left, right, MPI_PROC_NULL, MPI_PROC_NULL}, sizeof sources);
        memcpy(their_blocks, (int[]){1, 0, 3, 2}, sizeof their_blocks);
    } else if (shape == GRAPH) {
        for (int node = 0; node < size; node++) {
            index[node] = DEGREE * (node + 1);
            for (int i = 0; i < DEGREE; i++) edges[DEGREE * node + i] = i % 2 ? node : size - 1 - node;
        }
        MPI_Graph_create(WORLD, size, index, edges, 0, &comm);
        MPI_Graph_neighbors(comm, rank, DEGREE, sources);
        memcpy(their_blocks, (int[]){0, 1, 2, 3}, sizeof their_blocks);
    } else {
        int none[DEGREE] = {0};
        memcpy(sources, (int[]){left, left, rank, left}, sizeof sources);
        MPI_Dist_graph_create_adjacent(WORLD, DEGREE, sources, none, DEGREE, (int[]){right, right, rank, right}, none,
                                       MPI_INFO_NULL, 0, &comm);
        memcpy(their_blocks, (int[]){0, 1, 2, 3}, sizeof their_blocks);
    }
}

/* The arguments for blocks that lie in reverse order, `room` words apart. */
typedef struct {
    array data;
    int counts[DEGREE], places[DEGREE];
    MPI_Count large_counts[DEGREE];
    MPI_Aint large_places[DEGREE], bytes[DEGREE];
    MPI_Datatype types[DEGREE];
} blocks;

static void describe(blocks *b, int block, long first, long words) {
    b->large_counts[block] = b->counts[block] = elements(&b->data, words);
    b->large_places[block] = b->places[block] = elements(&b->data, first);
    b->bytes[block] = 8 * (b->data.layout == SWAPPED ? first : layout_offset(b->data.layout, first));
    b->types[block] = b->data.type;
}

enum { ALLGATHER, ALLTOALL, ALLGATHERV, ALLTOALLV, ALLTOALLW, OPERATIONS };

static void exchange(int operation) {
    int room = choose_words(20000), varying = operation >= ALLGATHERV;
    int gathers = operation == ALLGATHER || operation == ALLGATHERV;
    blocks s = {.data = new_array((below(LAYOUTS) + rank) % LAYOUTS, DEGREE * room)};
    blocks r = {.data = new_array((below(LAYOUTS) + rank) % LAYOUTS, DEGREE * room)};
#define FIRST(block) ((long)room * (varying ? DEGREE - 1 - (block) : (block)))
#define STREAM(sender, block) ((word)(sender) * DEGREE + (gathers ? 0 : (block)))
#define WORDS(sender, block) (varying ? (long)(mix(seed + STREAM(sender, block)) % (room / 2 + 1)) * 2 : room)
    for (int i = 0; i < DEGREE; i++) {
        describe(&s, i, FIRST(i), WORDS(rank, i));
        describe(&r, i, FIRST(i), WORDS(sources[i], their_blocks[i]));
        fill(&s.data, gathers ? 0 : FIRST(i), WORDS(rank, i), STREAM(rank, i));
    }
    word *out = s.data.origin, *in = r.data.origin;
    MPI_Datatype st = s.data.type, rt = r.data.type;
    int n = s.counts[0];
    if (operation == ALLGATHER) COLLECTIVE(Neighbor_allgather, neighbor_allgather, out, n, st, in, *r.counts, rt, comm);
    if (operation == ALLTOALL) COLLECTIVE(Neighbor_alltoall, neighbor_alltoall, out, n, st, in, *r.counts, rt, comm);
    if (operation == ALLGATHERV)
        COLLECTIVE_WITH(Neighbor_allgatherv, neighbor_allgatherv, (out, n, st, in, r.counts, r.places, rt, comm),
                        (out, n, st, in, r.large_counts, r.large_places, rt, comm));
    if (operation == ALLTOALLV)
        COLLECTIVE_WITH(Neighbor_alltoallv, neighbor_alltoallv,
                        (out, s.counts, s.places, st, in, r.counts, r.places, rt, comm),
                        (out, s.large_counts, s.large_places, st, in, r.large_counts, r.large_places, rt, comm));
    if (operation == ALLTOALLW)
        COLLECTIVE_WITH(Neighbor_alltoallw, neighbor_alltoallw,
                        (out, s.counts, s.bytes, s.types, in, r.counts, r.bytes, r.types, comm),
                        (out, s.large_counts, s.bytes, s.types, in, r.large_counts, r.bytes, r.types, comm));
    for (int i = 0; i < DEGREE; i++) {
        long words = sources[i] == MPI_PROC_NULL ? 0 : WORDS(sources[i], their_blocks[i]);
        expect(&r.data, FIRST(i), words, STREAM(sources[i], their_blocks[i]));
        for (long unused = words; unused < room; unused++) EQUAL(*at(&r.data, FIRST(i) + unused), GAP);
    }
    free_array(&s.data);
    free_array(&r.data);
}

int main(void) {
    start();
    for (int shape = 0; shape < SHAPES; shape++) {
        use_topology(shape);
        for (int round = 0; round < 2 * FORMS * OPERATIONS; round++) {
            form = round % FORMS;
            CASE("shape %d, form %d, operation %d", shape, form, round / FORMS % OPERATIONS);
            exchange(round / FORMS % OPERATIONS);
        }
        MPI_Comm_free(&comm);
    }
    MPI_Finalize();
}
