/* A message, a datatype and reductions beyond 2^31 elements and beyond 4 GiB. */
// ranks: 2
// also with: coll_sm_after=0
// needs: 15 GiB
#include "support/check.h"

static const MPI_Count COUNT = (1LL << 32) + 4099;
static unsigned char *bytes;

/* The period shares no factor with a power of two, so an offset that wraps shows. */
enum { PERIOD = 251 * 4096 };
static unsigned char pattern[PERIOD];

static void visit(MPI_Count count, int factor, int writing) {
    for (int i = 0; i < PERIOD; i++) pattern[i] = i % 251 * factor;
    for (MPI_Count at = 0; at < count; at += PERIOD) {
        size_t length = count - at < PERIOD ? count - at : PERIOD;
        if (writing) memcpy(bytes + at, pattern, length);
        else CHECK(!memcmp(bytes + at, pattern, length));
    }
}

static void add(void *in, void *inout, int *count, MPI_Datatype *type) {
    CHECK(*count > 0);
    MPI_Reduce_local(in, inout, *count, *type, MPI_SUM);
}

int main(void) {
    start();
    bytes = malloc(COUNT);
    MPI_Status status;
    MPI_Count count;
    int narrow;

    CASE("message");
    if (rank == 0) visit(COUNT, 1, 1), MPI_Send_c(bytes, COUNT, MPI_BYTE, 1, 0, WORLD);
    if (rank == 1) {
        MPI_Recv_c(bytes, COUNT, MPI_BYTE, 0, 0, WORLD, &status);
        MPI_Get_count_c(&status, MPI_BYTE, &count), MPI_Get_count(&status, MPI_BYTE, &narrow);
        CHECK(count == COUNT && narrow == MPI_UNDEFINED);
    }
    visit(COUNT, 1, 0);

    CASE("reduction");
    MPI_Allreduce_c(MPI_IN_PLACE, bytes, COUNT, MPI_UINT8_T, MPI_SUM, WORLD);
    visit(COUNT, 2, 0);

    CASE("datatype, whose last byte comes first");
    MPI_Datatype rotated;
    MPI_Type_indexed_c(2, (MPI_Count[]){1, COUNT - 1}, (MPI_Count[]){COUNT - 1, 0}, MPI_BYTE, &rotated);
    MPI_Type_commit(&rotated);
    MPI_Type_size_c(rotated, &count), MPI_Type_size(rotated, &narrow);
    CHECK(count == COUNT && narrow == MPI_UNDEFINED);
    if (rank == 0) visit(COUNT, 3, 1);
    MPI_Bcast(bytes, 1, rotated, 0, WORLD);
    visit(COUNT, 3, 0);
    MPI_Type_free(&rotated);

    CASE("a user's operation, which takes an int");
    MPI_Op op;
    MPI_Count half = 251 * ((1LL << 31) / 251 + 1);
    MPI_Op_create(add, 1, &op);
    MPI_Reduce_local_c(bytes + half, bytes, half, MPI_UINT8_T, op);
    visit(half, 6, 0);
    MPI_Op_free(&op);
    free(bytes);
    return MPI_Finalize();
}
