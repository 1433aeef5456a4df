// Making topologies, and asking about them.
// ranks: 7
#include "support/members.h"

#define INTS(...) ((int[]){__VA_ARGS__})
#define HOLDS(array, ...) CHECK(memcmp(array, INTS(__VA_ARGS__), sizeof INTS(__VA_ARGS__)) == 0)

static int kind_of(MPI_Comm comm) {
    int kind;
    MPI_Topo_test(comm, &kind);
    return kind;
}

static void grids(void) {
    int dims[3] = {0, 2, 0}, periods[2], coords[2], place, from, to;
    MPI_Dims_create(144, 3, dims);
    HOLDS(dims, 9, 2, 8);
    MPI_Comm grid, copy, row;
    row = WORLD;
    FAILS(MPI_Cart_create(WORLD, 2, INTS(3, 3), INTS(0, 0), 0, &row), MPI_ERR_ARG);
    CHECK(row == MPI_COMM_NULL);
    MPI_Cart_map(WORLD, 2, INTS(2, 3), INTS(0, 1), &place);
    EQUAL(place, rank < 6 ? rank : MPI_UNDEFINED);
    MPI_Cart_create(WORLD, 2, INTS(2, 3), INTS(0, 1), 0, &grid);
    EQUAL(grid == MPI_COMM_NULL, rank >= 6);
    if (rank >= 6) return;
    MPI_Comm_dup(grid, &copy);
    MPI_Comm_free(&grid);
    EQUAL(kind_of(copy), MPI_CART);
    MPI_Cartdim_get(copy, &place);
    EQUAL(place, 2);
    MPI_Cart_get(copy, 2, dims, periods, coords);
    HOLDS(dims, 2, 3);
    HOLDS(periods, 0, 1);
    HOLDS(coords, rank / 3, rank % 3);
    MPI_Cart_coords(copy, 5, 2, coords);
    HOLDS(coords, 1, 2);
    MPI_Cart_rank(copy, INTS(1, -2), &place);
    EQUAL(place, 4);
    FAILS(MPI_Cart_rank(copy, INTS(2, 0), &place), MPI_ERR_ARG);
    MPI_Cart_shift(copy, 0, 1, &from, &to);
    CHECK(from == (rank < 3 ? MPI_PROC_NULL : rank - 3) && to == (rank < 3 ? rank + 3 : MPI_PROC_NULL));
    MPI_Cart_shift(copy, 1, -4, &from, &to);
    CHECK(from == rank / 3 * 3 + (rank + 1) % 3 && to == rank / 3 * 3 + (rank + 2) % 3);
    MPI_Cart_sub(copy, INTS(1, 0), &row);
    expect_peers(&row, 2, rank % 3, 3);
    MPI_Cart_sub(copy, INTS(0, 0), &row);
    expect_peers(&row, 1, rank, 0);
    FAILS(MPI_Graphdims_get(copy, &from, &to), MPI_ERR_TOPOLOGY);
    MPI_Comm_free(&copy);
}

static void graphs(void) {
    int index[] = {3, 3, 5}, edges[] = {2, 0, 2, 0, 0}, got_index[3], got[5] = {0}, nodes, count;
    MPI_Comm graph;
    MPI_Graph_map(WORLD, 3, index, edges, &count);
    EQUAL(count, rank < 3 ? rank : MPI_UNDEFINED);
    FAILS(MPI_Graph_create(WORLD, 2, index, edges, 0, &graph), MPI_ERR_RANK);
    MPI_Graph_create(WORLD, 0, index, edges, 0, &graph);
    CHECK(graph == MPI_COMM_NULL);
    MPI_Graph_create(WORLD, 3, index, edges, 0, &graph);
    EQUAL(graph == MPI_COMM_NULL, rank >= 3);
    if (rank >= 3) return;
    EQUAL(kind_of(graph), MPI_GRAPH);
    MPI_Graphdims_get(graph, &nodes, &count);
    CHECK(nodes == 3 && count == 5);
    MPI_Graph_neighbors_count(graph, rank, &count);
    EQUAL(count, INTS(3, 0, 2)[rank]);
    MPI_Graph_neighbors(graph, 0, 2, got);
    HOLDS(got, 2, 0, 0);
    MPI_Graph_get(graph, 3, 5, got_index, got);
    CHECK(!memcmp(got_index, index, sizeof index) && !memcmp(got, edges, sizeof edges));
    expect_peers(&graph, 3, 0, 1);
}

/* Random edges, each declared by a random rank. An edge's weight is its number. */
static void scattered_edges(int weighted) {
    enum { EDGES = 40 };
    int from[EDGES], to[EDGES], sources[EDGES], degrees[EDGES], targets[EDGES], weights[EDGES], n = 0, in = 0, out = 0;
    for (int edge = 0; edge < EDGES; edge++) {
        from[edge] = below(size), to[edge] = below(size);
        in += to[edge] == rank, out += from[edge] == rank;
        if (below(size - 1) != rank) continue;
        sources[n] = from[edge], degrees[n] = 1, targets[n] = to[edge], weights[n++] = edge;
    }
    MPI_Comm graph;
    int *given = !weighted ? MPI_UNWEIGHTED : n ? weights : MPI_WEIGHTS_EMPTY;
    MPI_Dist_graph_create(WORLD, n, sources, degrees, targets, given, MPI_INFO_NULL, 0, &graph);
    EQUAL(kind_of(graph), MPI_DIST_GRAPH);
    int counts[3], in_weights[EDGES], arrived[EDGES];
    MPI_Dist_graph_neighbors_count(graph, &counts[0], &counts[1], &counts[2]);
    HOLDS(counts, in, out, weighted);
    MPI_Dist_graph_neighbors(graph, in, sources, in_weights, out, targets, weights);
    MPI_Neighbor_allgather(&rank, 1, MPI_INT, arrived, 1, MPI_INT, graph);
    CHECK(memcmp(arrived, sources, in * sizeof(int)) == 0);
    if (weighted) {
        for (int i = 0; i < in; i++) CHECK(from[in_weights[i]] == sources[i] && to[in_weights[i]] == rank);
        for (int i = 0; i < out; i++) CHECK(to[weights[i]] == targets[i] && from[weights[i]] == rank);
        // Both ends list parallel edges in one order.
        MPI_Neighbor_alltoall(weights, 1, MPI_INT, arrived, 1, MPI_INT, graph);
        CHECK(memcmp(arrived, in_weights, in * sizeof(int)) == 0);
    }
    MPI_Comm_free(&graph);
}

static void adjacent_edges(void) {
    int left = (rank + size - 1) % size, right = (rank + 1) % size, ranks[4], weights[4];
    MPI_Comm ring;
    MPI_Dist_graph_create_adjacent(WORLD, 2, INTS(left, rank), INTS(5, 6), 2, INTS(rank, right), INTS(6, 5),
                                   MPI_INFO_NULL, 0, &ring);
    MPI_Dist_graph_neighbors(ring, 2, ranks, weights, 2, ranks + 2, weights + 2);
    HOLDS(ranks, left, rank, rank, right);
    HOLDS(weights, 5, 6, 6, 5);
    expect_peers(&ring, size, 0, 1);
}

int main(void) {
    start();
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    EQUAL(kind_of(WORLD), MPI_UNDEFINED);
    grids();
    graphs();
    for (int round = 0; round < 10; round++) scattered_edges(round % 2);
    adjacent_edges();
    MPI_Finalize();
}
