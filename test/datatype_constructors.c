// Each constructor in each form: the elements that it selects, its bounds, and how it decodes.
// ranks: 1
#include "support/check.h"

#define INTS(...) ((int[]){__VA_ARGS__})
#define AINTS(...) ((MPI_Aint[]){__VA_ARGS__})
#define COUNTS(...) ((MPI_Count[]){__VA_ARGS__})
#define TWO_INTS ((MPI_Datatype[]){MPI_INT, MPI_INT})
#define SPELLED(number) #number " "
#define VALUE(constant) SPELLED(constant)

static MPI_Datatype made;

/* Appends to a description, which is easier to compare than several arrays. */
#define SAY(text, ...) sprintf((text) + strlen(text), __VA_ARGS__)

static void expect_text(const char *got, const char *wanted) {
    if (strcmp(got, wanted)) CASE("'%.100s' is not '%.100s'", got, wanted);
    CHECK(strcmp(got, wanted) == 0);
}

/* The indexes of the ints that `made` selects, then its bounds in bytes. */
static void expect_layout(const char *wanted) {
    int source[200], packed[100], position = 0;
    char text[400] = "";
    for (int i = 0; i < LENGTH(source); i++) source[i] = i - 100;
    MPI_Type_commit(&made);
    MPI_Pack(source + 100, 1, made, packed, sizeof packed, &position, WORLD);
    for (int i = 0; i < position / 4; i++) SAY(text, "%d ", packed[i]);
    MPI_Aint lb, extent;
    MPI_Type_get_extent(made, &lb, &extent);
    SAY(text, "[%ld %ld)", lb, lb + extent);
    expect_text(text, wanted);
}

/* Its integers, addresses and large counts. */
static void expect_contents(int combiner, const char *wanted) {
    int integers[20], got;
    MPI_Aint addresses[20];
    MPI_Count counts[20], n[4];
    MPI_Datatype types[2];
    char text[400] = "";
    MPI_Type_get_envelope_c(made, &n[0], &n[1], &n[2], &n[3], &got);
    EQUAL(got, combiner);
    EQUAL(n[3], combiner == MPI_COMBINER_STRUCT ? 2 : 1);
    int small[3];
    if (n[2] == 0) {
        MPI_Type_get_envelope(made, &small[0], &small[1], &small[2], &got);
        CHECK(small[0] == n[0] && small[1] == n[1] && small[2] == n[3] && got == combiner);
        MPI_Type_get_contents(made, n[0], n[1], n[3], integers, addresses, types);
    } else {
        FAILS(MPI_Type_get_envelope(made, &small[0], &small[1], &small[2], &got), MPI_ERR_TYPE);
        MPI_Type_get_contents_c(made, n[0], n[1], n[2], n[3], integers, addresses, counts, types);
    }
    for (int i = 0; i < n[0]; i++) SAY(text, "%d ", integers[i]);
    for (int i = 0; i < n[1]; i++) SAY(text, "a%ld ", addresses[i]);
    for (int i = 0; i < n[2]; i++) SAY(text, "c%lld ", (long long)counts[i]);
    for (int i = 0; i < n[3]; i++) CHECK(types[i] == MPI_INT);
    expect_text(text, wanted);
}

static const char *layout;
static int combiner;

#define KIND(name, selected) combiner = MPI_COMBINER_##name, layout = selected
#define MAKES(call, contents)                                                                                          \
    do {                                                                                                               \
        EQUAL(call, MPI_SUCCESS);                                                                                      \
        expect_layout(layout);                                                                                         \
        expect_contents(combiner, contents);                                                                           \
        MPI_Type_free(&made);                                                                                          \
    } while (0)

static void constructors(void) {
    KIND(DUP, "0 [0 4)");
    MAKES(MPI_Type_dup(MPI_INT, &made), "");
    KIND(CONTIGUOUS, "0 1 2 [0 12)");
    MAKES(MPI_Type_contiguous(3, MPI_INT, &made), "3 ");
    MAKES(MPI_Type_contiguous_c(3, MPI_INT, &made), "c3 ");
    KIND(VECTOR, "0 1 -5 -4 -10 -9 [-40 8)");
    MAKES(MPI_Type_vector(3, 2, -5, MPI_INT, &made), "3 2 -5 ");
    MAKES(MPI_Type_vector_c(3, 2, -5, MPI_INT, &made), "c3 c2 c-5 ");
    KIND(HVECTOR, "0 1 2 1 2 3 [0 16)");
    MAKES(MPI_Type_create_hvector(2, 3, 4, MPI_INT, &made), "2 3 a4 ");
    MAKES(MPI_Type_hvector(2, 3, 4, MPI_INT, &made), "2 3 a4 ");
    MAKES(MPI_Type_create_hvector_c(2, 3, 4, MPI_INT, &made), "c2 c3 c4 ");
    KIND(INDEXED, "7 -2 -1 [-8 32)");
    MAKES(MPI_Type_indexed(3, INTS(1, 0, 2), INTS(7, 50, -2), MPI_INT, &made), "3 1 0 2 7 50 -2 ");
    MAKES(MPI_Type_indexed_c(2, COUNTS(1, 2), COUNTS(7, -2), MPI_INT, &made), "c2 c1 c2 c7 c-2 ");
    KIND(HINDEXED, "7 -2 -1 [-8 32)");
    MAKES(MPI_Type_create_hindexed(2, INTS(1, 2), AINTS(28, -8), MPI_INT, &made), "2 1 2 a28 a-8 ");
    MAKES(MPI_Type_hindexed(2, INTS(1, 2), AINTS(28, -8), MPI_INT, &made), "2 1 2 a28 a-8 ");
    MAKES(MPI_Type_create_hindexed_c(2, COUNTS(1, 2), COUNTS(28, -8), MPI_INT, &made), "c2 c1 c2 c28 c-8 ");
    KIND(STRUCT, "7 -2 -1 [-8 32)");
    MAKES(MPI_Type_create_struct(2, INTS(1, 2), AINTS(28, -8), TWO_INTS, &made), "2 1 2 a28 a-8 ");
    MAKES(MPI_Type_struct(2, INTS(1, 2), AINTS(28, -8), TWO_INTS, &made), "2 1 2 a28 a-8 ");
    MAKES(MPI_Type_create_struct_c(2, COUNTS(1, 2), COUNTS(28, -8), TWO_INTS, &made), "c2 c1 c2 c28 c-8 ");
    KIND(INDEXED_BLOCK, "6 7 8 1 2 3 [4 36)");
    MAKES(MPI_Type_create_indexed_block(2, 3, INTS(6, 1), MPI_INT, &made), "2 3 6 1 ");
    MAKES(MPI_Type_create_indexed_block_c(2, 3, COUNTS(6, 1), MPI_INT, &made), "c2 c3 c6 c1 ");
    KIND(HINDEXED_BLOCK, "6 7 8 1 2 3 [4 36)");
    MAKES(MPI_Type_create_hindexed_block(2, 3, AINTS(24, 4), MPI_INT, &made), "2 3 a24 a4 ");
    MAKES(MPI_Type_create_hindexed_block_c(2, 3, COUNTS(24, 4), MPI_INT, &made), "c2 c3 c24 c4 ");
    KIND(RESIZED, "0 [-4 16)");
    MAKES(MPI_Type_create_resized(MPI_INT, -4, 20, &made), "a-4 a20 ");
    MAKES(MPI_Type_create_resized_c(MPI_INT, -4, 20, &made), "c-4 c20 ");
    KIND(SUBARRAY, "7 8 12 13 [0 80)");
    MAKES(MPI_Type_create_subarray(2, INTS(4, 5), INTS(2, 2), INTS(1, 2), MPI_ORDER_C, MPI_INT, &made),
          "2 4 5 2 2 1 2 " VALUE(MPI_ORDER_C));
    MAKES(MPI_Type_create_subarray_c(2, COUNTS(5, 4), COUNTS(2, 2), COUNTS(2, 1), MPI_ORDER_FORTRAN, MPI_INT, &made),
          "2 " VALUE(MPI_ORDER_FORTRAN) "c5 c4 c2 c2 c2 c1 ");
    KIND(DARRAY, "2 3 8 [0 36)");
    int cyclic[] = {MPI_DISTRIBUTE_CYCLIC};
    MAKES(MPI_Type_create_darray(3, 1, 1, INTS(9), cyclic, INTS(2), INTS(3), MPI_ORDER_C, MPI_INT, &made),
          "3 1 1 9 " VALUE(MPI_DISTRIBUTE_CYCLIC) "2 3 " VALUE(MPI_ORDER_C));
    MAKES(MPI_Type_create_darray_c(3, 1, 1, COUNTS(9), cyclic, INTS(2), INTS(3), MPI_ORDER_C, MPI_INT, &made),
          "3 1 1 " VALUE(MPI_DISTRIBUTE_CYCLIC) "2 3 " VALUE(MPI_ORDER_C) "c9 ");
}

/* Random distributions, against the owner of each element. */
static void distributed_arrays(void) {
    for (int round = 0; round < 2000; round++) {
        int dims = 1 + below(3), order = below(2) ? MPI_ORDER_C : MPI_ORDER_FORTRAN, elements = 1, processes = 1;
        int sizes[3], kinds[3], arguments[3], grid[3], lengths[3];
        for (int d = 0; d < dims; d++) {
            kinds[d] = ((int[]){MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_NONE})[below(3)];
            elements *= sizes[d] = 1 + below(dims == 1 ? 40 : dims == 2 ? 9 : 4);
            processes *= grid[d] = kinds[d] == MPI_DISTRIBUTE_NONE ? 1 : 1 + below(4);
            lengths[d] = kinds[d] == MPI_DISTRIBUTE_CYCLIC ? 1 : (sizes[d] + grid[d] - 1) / grid[d];
            arguments[d] = below(2) ? MPI_DISTRIBUTE_DFLT_DARG : (lengths[d] += below(4));
        }
        int process = below(processes);
        char wanted[400] = "";
        for (int element = 0; element < elements; element++) {
            int index[3], owner = 0;
            for (int i = 0, rest = element; i < dims; i++) {
                int d = order == MPI_ORDER_C ? dims - 1 - i : i;
                index[d] = rest % sizes[d], rest /= sizes[d];
            }
            for (int d = 0; d < dims; d++) owner = owner * grid[d] + index[d] / lengths[d] % grid[d];
            if (owner == process) SAY(wanted, "%d ", element);
        }
        SAY(wanted, "[0 %d)", 4 * elements);
        MPI_Type_create_darray(processes, process, dims, sizes, kinds, arguments, grid, order, MPI_INT, &made);
        expect_layout(wanted);
        MPI_Type_free(&made);
    }
    // Half of 2^40 elements, in no more memory than a small one takes.
    int cyclic[] = {MPI_DISTRIBUTE_CYCLIC}, block[] = {MPI_DISTRIBUTE_BLOCK};
    MPI_Count bytes;
    MPI_Type_create_darray_c(2, 1, 1, COUNTS(1LL << 40), cyclic, INTS(1), INTS(2), MPI_ORDER_C, MPI_INT, &made);
    MPI_Type_size_c(made, &bytes);
    EQUAL(bytes, 1LL << 41);
    MPI_Type_free(&made);
    FAILS(MPI_Type_create_darray(2, 0, 1, INTS(9), block, INTS(4), INTS(2), MPI_ORDER_C, MPI_INT, &made), MPI_ERR_ARG);
    FAILS(MPI_Type_create_darray(3, 0, 1, INTS(9), block, INTS(5), INTS(2), MPI_ORDER_C, MPI_INT, &made), MPI_ERR_ARG);
}

/* A part that the program has freed comes back whole. */
static void freed_part(void) {
    MPI_Datatype inner, outer;
    int count;
    MPI_Type_vector(2, 1, 3, MPI_INT, &inner);
    MPI_Type_contiguous(2, inner, &outer);
    MPI_Type_free(&inner);
    FAILS(MPI_Type_get_contents(outer, 0, 0, 1, &count, NULL, &made), MPI_ERR_ARG);
    FAILS(MPI_Type_get_contents(MPI_INT, 1, 0, 1, &count, NULL, &made), MPI_ERR_TYPE);
    MPI_Type_get_contents(outer, 1, 0, 1, &count, NULL, &made);
    MPI_Type_free(&outer);
    KIND(VECTOR, "0 3 [0 16)");
    MAKES(MPI_SUCCESS, "2 1 3 ");
}

int main(void) {
    start();
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    constructors();
    distributed_arrays();
    freed_part();
    MPI_Finalize();
}
