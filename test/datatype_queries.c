// Measuring, naming, finding and packing with datatypes.
// ranks: 2
#include "support/hints.h"

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

static int size_of(MPI_Datatype type) {
    int bytes;
    MPI_Type_size(type, &bytes);
    return bytes;
}

static void measures(void) {
    MPI_Datatype spread, type;
    MPI_Type_create_hindexed_block(2, 1, (MPI_Aint[]){8, 40}, MPI_DOUBLE, &spread);
    MPI_Type_create_resized(spread, -16, 100, &type);
    MPI_Aint a, b;
    MPI_Count c, d;
    EQUAL(size_of(type), 16);
    MPI_Type_size_c(type, &c);
    MPI_Type_size_x(type, &d);
    CHECK(c == 16 && d == 16);
    MPI_Type_lb(type, &a);
    MPI_Type_ub(type, &b);
    CHECK(a == -16 && b == 84);
    MPI_Type_extent(type, &a);
    EQUAL(a, 100);
    MPI_Type_get_true_extent(type, &a, &b);
    CHECK(a == 8 && b == 40);
    for (int older = 0; older < 2; older++) {
        (older ? MPI_Type_get_extent_x : MPI_Type_get_extent_c)(type, &c, &d);
        CHECK(c == -16 && d == 100);
        (older ? MPI_Type_get_true_extent_x : MPI_Type_get_true_extent_c)(type, &c, &d);
        CHECK(c == 8 && d == 40);
    }
    char name[MPI_MAX_OBJECT_NAME];
    int length;
    MPI_Type_get_name(MPI_DOUBLE_INT, name, &length);
    SAME_TEXT(name, "MPI_DOUBLE_INT");
    MPI_Type_set_name(type, "halo");
    MPI_Type_get_name(type, name, &length);
    CHECK(length == 4 && !strcmp(name, "halo"));
    MPI_Type_free(&type);
    MPI_Type_free(&spread);
}

/* Two variables, found by their addresses from MPI_BOTTOM. */
static void packing(void) {
    static double real = 2.5;
    static short shorts[3] = {1, 2, 3};
    MPI_Aint places[2], last;
    MPI_Get_address(&real, &places[0]);
    MPI_Address(shorts, &places[1]);
    MPI_Get_address(&shorts[2], &last);
    EQUAL((MPI_Aint_diff)(last, places[1]), 4);
    EQUAL((MPI_Aint_add)(places[1], 4), last);
    MPI_Datatype both;
    MPI_Type_create_struct(2, (int[]){1, 3}, places, (MPI_Datatype[]){MPI_DOUBLE, MPI_SHORT}, &both);
    MPI_Type_commit(&both);

    char packed[100];
    int room, position = 0, tail = 77;
    MPI_Count large_room, large_position;
    MPI_Pack_size(1, both, WORLD, &room);
    MPI_Pack_size_c(1, MPI_INT, WORLD, &large_room);
    MPI_Pack(MPI_BOTTOM, 1, both, packed, room, &position, WORLD);
    large_position = position;
    MPI_Pack_c(&tail, 1, MPI_INT, packed, room + large_room, &large_position, WORLD);
    int used = large_position;
    real = shorts[2] = tail = large_position = 0;
    MPI_Bcast(packed, used, MPI_PACKED, 0, WORLD);
    MPI_Unpack_c(packed, used, &large_position, MPI_BOTTOM, 1, both, WORLD);
    EQUAL(large_position, position);
    MPI_Unpack(packed, used, &position, &tail, 1, MPI_INT, WORLD);
    CHECK(real == 2.5 && shorts[2] == 3 && tail == 77 && position == used);
    FAILS(MPI_Unpack(packed, used, &position, &tail, 1, MPI_INT, WORLD), MPI_ERR_TRUNCATE);
    MPI_Type_free(&both);
}

static void fortran_kinds(void) {
    MPI_Datatype type, again;
    for (int i = 0; i < 5; i++) {
        MPI_Type_create_f90_integer(((int[]){2, 3, 9, 10, 38})[i], &type);
        EQUAL(size_of(type), 1 << i);
    }
    MPI_Type_create_f90_complex(6, 37, &type);
    EQUAL(size_of(type), 8);
    MPI_Type_create_f90_real(MPI_UNDEFINED, 38, &type);
    MPI_Type_create_f90_real(MPI_UNDEFINED, 38, &again);
    CHECK(type == again);
    double sum = 0.25;
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, type, MPI_SUM, WORLD);
    CHECK(sum == 0.25 * size);
    int integers, addresses, types, combiner, arguments[2];
    MPI_Type_get_envelope(type, &integers, &addresses, &types, &combiner);
    CHECK(integers == 2 && addresses == 0 && types == 0 && combiner == MPI_COMBINER_F90_REAL);
    MPI_Type_get_contents(type, 2, 0, 0, arguments, NULL, NULL);
    CHECK(arguments[0] == MPI_UNDEFINED && arguments[1] == 38);
    FAILS(MPI_Type_free(&type), MPI_ERR_TYPE);
    FAILS(MPI_Type_create_f90_real(99, 1, &type), MPI_ERR_ARG);
    FAILS(MPI_Type_create_f90_integer(99, &type), MPI_ERR_ARG);
}

/* IEEE binary16: 1.5 on each of the two ranks makes 3, and (1.5 + 1.5i) squared is 4.5i. */
static void half_precision(void) {
    uint16_t in[2] = {0x3e00, 0x3e00}, out[2];
    MPI_Allreduce(in, out, 1, MPI_REAL2, MPI_SUM, WORLD);
    EQUAL(out[0], 0x4200);
    MPI_Allreduce(in, out, 1, MPI_COMPLEX4, MPI_PROD, WORLD);
    CHECK(out[0] == 0 && out[1] == 0x4480);
#ifdef OPEN_MPI
    MPI_Allreduce(in, out, 1, MPIX_C_FLOAT16, MPI_SUM, WORLD);
    EQUAL(out[0], 0x4200);
    MPI_Allreduce(in, out, 1, MPIX_C_SHORT_FLOAT_COMPLEX, MPI_PROD, WORLD);
    CHECK(out[0] == 0 && out[1] == 0x4480);
#endif
}

static void lookups(void) {
    MPI_Datatype type;
    MPI_Type_match_size(MPI_TYPECLASS_INTEGER, 2, &type);
    CHECK(type == MPI_INTEGER2);
    MPI_Type_match_size(MPI_TYPECLASS_REAL, 2, &type);
    CHECK(type == MPI_REAL2);
    MPI_Type_match_size(MPI_TYPECLASS_COMPLEX, 4, &type);
    CHECK(type == MPI_COMPLEX4);
    MPI_Type_match_size(MPI_TYPECLASS_REAL, 8, &type);
    CHECK(type == MPI_REAL8);
    MPI_Type_match_size(MPI_TYPECLASS_COMPLEX, 8, &type);
    CHECK(type == MPI_COMPLEX8);
    FAILS(MPI_Type_match_size(MPI_TYPECLASS_REAL, 3, &type), MPI_ERR_ARG);
    MPI_Type_get_value_index(MPI_DOUBLE, MPI_INT, &type);
    CHECK(type == MPI_DOUBLE_INT);
    MPI_Type_get_value_index(MPI_INT, MPI_DOUBLE, &type);
    CHECK(type == MPI_DATATYPE_NULL);
}

int main(void) {
    start();
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    measures();
    packing();
    fortran_kinds();
    half_precision();
    lookups();
    MPI_Finalize();
}
