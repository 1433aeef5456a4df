/* Files in external32, and in representations that the program registers. */
// ranks: 1 2
#include "support/io.h"

static const char NAME[] = "representations.dat";
static MPI_File file;
static MPI_Status status;

/* A type of longs lies in external32, where a long has four bytes, as the same type of ints does natively. */
static MPI_Datatype build(int kind, MPI_Datatype old) {
    MPI_Datatype type, inner;
    int lengths[] = {2, 1, 3}, starts[] = {1, 4, 9}, any = MPI_DISTRIBUTE_DFLT_DARG;
    MPI_Aint bytes[] = {8, 40, 100};
    switch (kind) {
    case 0: MPI_Type_contiguous(6, old, &type); break;
    case 1: MPI_Type_vector_c(3, 2, 5, old, &type); break;
    case 2: MPI_Type_create_hvector(3, 2, 44, old, &type); break;
    case 3: MPI_Type_indexed(3, lengths, starts, old, &type); break;
    case 4: MPI_Type_create_hindexed(3, lengths, bytes, old, &type); break;
    case 5: MPI_Type_create_indexed_block(3, 2, starts, old, &type); break;
    case 6: MPI_Type_create_hindexed_block(3, 2, bytes, old, &type); break;
    case 7: MPI_Type_create_resized(old, 0, 20, &type); break;
    case 8: MPI_Type_create_subarray(2, (int[]){5, 7}, lengths, starts, MPI_ORDER_C, old, &type); break;
    case 9: MPI_Type_create_subarray(2, (int[]){5, 7}, lengths, starts, MPI_ORDER_FORTRAN, old, &type); break;
    case 10:
        inner = build(1, old);
        MPI_Type_create_struct(2, (int[]){2, 1}, bytes, (MPI_Datatype[]){old, inner}, &type);
        MPI_Type_free(&inner);
        break;
    case 11:
    case 12:
    case 13:
        MPI_Type_create_darray(6, kind - 9, 3, (int[]){5, 2, 11},
                               (int[]){MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_NONE, MPI_DISTRIBUTE_CYCLIC},
                               (int[]){any, any, kind == 13 ? any : 2}, (int[]){2, 1, 3},
                               kind == 12 ? MPI_ORDER_FORTRAN : MPI_ORDER_C, old, &type);
        break;
    default:
        inner = build(3, old);
        MPI_Type_dup(inner, &type);
        MPI_Type_free(&inner);
    }
    MPI_Type_commit(&type);
    return type;
}

static void lies_like(MPI_Datatype longs, MPI_Datatype ints) {
    MPI_Offset offsets[40], offset;
    MPI_Aint lb, wanted, extent;
    MPI_Count large;
    MPI_File_set_view(file, 3, MPI_INT, ints, "native", MPI_INFO_NULL);
    for (int i = 0; i < LENGTH(offsets); i++) MPI_File_get_byte_offset(file, i, &offsets[i]);
    MPI_File_set_view(file, 3, MPI_LONG, longs, "external32", MPI_INFO_NULL);
    for (int i = 0; i < LENGTH(offsets); i++) MPI_File_get_byte_offset(file, i, &offset), EQUAL(offset, offsets[i]);
    MPI_Type_get_extent(ints, &lb, &wanted);
    MPI_File_get_type_extent(file, longs, &extent);
    MPI_File_get_type_extent_c(file, longs, &large);
    CHECK(extent == wanted && large == wanted);
    MPI_Type_free(&longs), MPI_Type_free(&ints);
}

static void external_values(void) {
    long out[] = {-2, 0x01020304 + rank, 7}, in[] = {9, 9, 9, 9};
    unsigned char stored[4];
    interleave(file, MPI_LONG, 1, "external32");
    MPI_File_write_all(file, out, 3, MPI_LONG, &status);
    EQUAL(count_of(&status, MPI_LONG), 3);
    MPI_Barrier(WORLD);
    EQUAL(size_of(file), 12 * size);
    peek(NAME, 4 * (size + rank), stored, 4);
    CHECK(memcmp(stored, (unsigned char[]){1, 2, 3, 4 + rank}, 4) == 0);

    /* One rank's value does not fit: it writes nothing, and the others are not kept waiting. */
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    long wide = rank == 0 ? 1L << 40 : -2;
    FAILS(MPI_File_write_at_all(file, 0, &wide, 1, MPI_LONG, &status), rank == 0 ? MPI_ERR_CONVERSION : MPI_SUCCESS);
    OK(MPI_File_read_at_all(file, 0, in, 4, MPI_LONG, &status));
    EQUAL(count_of(&status, MPI_LONG), 3);
    CHECK(memcmp(in, out, sizeof out) == 0 && in[3] == 9);
}

/* The program's representation: every int is twelve characters of text. */
enum { WIDTH = 12 };
static int refusing;

static int extent_of(MPI_Datatype datatype, MPI_Aint *extent, void *state) {
    CHECK(state == &refusing);
    *extent = datatype == MPI_INT ? WIDTH : 1;
    return MPI_SUCCESS;
}

static int print_c(void *user, MPI_Datatype datatype, MPI_Count count, void *stored, MPI_Offset position, void *state) {
    MPI_Aint lb, extent;
    MPI_Type_get_extent(datatype, &lb, &extent);
    for (MPI_Count i = 0; i < count; i++) {
        char text[WIDTH + 1];
        snprintf(text, sizeof text, "%11d\n", *(int *)((char *)user + (position + i) * extent));
        memcpy((char *)stored + i * WIDTH, text, WIDTH);
    }
    return *(int *)state;
}

static int parse_c(void *user, MPI_Datatype datatype, MPI_Count count, void *stored, MPI_Offset position, void *state) {
    MPI_Aint lb, extent;
    MPI_Type_get_extent(datatype, &lb, &extent);
    for (MPI_Count i = 0; i < count; i++) {
        *(int *)((char *)user + (position + i) * extent) = atoi((char *)stored + i * WIDTH);
    }
    return *(int *)state;
}

static int print(void *user, MPI_Datatype datatype, int count, void *stored, MPI_Offset position, void *state) {
    return print_c(user, datatype, count, stored, position, state);
}

static int parse(void *user, MPI_Datatype datatype, int count, void *stored, MPI_Offset position, void *state) {
    return parse_c(user, datatype, count, stored, position, state);
}

static void as_text(const char *datarep) {
    int out[] = {5 + rank, 0, -123456, 0}, in[] = {1, 1, 1, 1, 1, 1};
    char stored[WIDTH];
    MPI_Datatype spaced;
    MPI_Request request;
    MPI_Type_create_resized(MPI_INT, 0, 8, &spaced);
    MPI_Type_commit(&spaced);
    MPI_File_set_size(file, 0);
    interleave(file, MPI_INT, 1, datarep);
    OK(MPI_File_write_all(file, out, 2, spaced, &status));
    MPI_Barrier(WORLD);
    peek(NAME, WIDTH * (size + rank), stored, WIDTH);
    CHECK(memcmp(stored, "    -123456\n", WIDTH) == 0);
    OK(MPI_File_iread_at(file, 0, in, 3, spaced, &request));
    OK(MPI_Wait(&request, &status));
    EQUAL(count_of(&status, spaced), 2);
    CHECK(memcmp(in, (int[]){5 + rank, 1, -123456, 1, 1, 1}, sizeof in) == 0);
    refusing = MPI_ERR_OTHER;
    FAILS(MPI_File_write(file, out, 1, spaced, &status), MPI_ERR_CONVERSION);
    FAILS(MPI_File_read_at(file, 0, in, 1, spaced, &status), MPI_ERR_CONVERSION);
    refusing = 0;
    MPI_Type_free(&spaced);
}

static void without_functions(void) {
    char letters[] = "ab";
    OK(MPI_Register_datarep("plain", MPI_CONVERSION_FN_NULL, MPI_CONVERSION_FN_NULL, extent_of, &refusing));
    interleave(file, MPI_CHAR, 2, "plain");
    OK(MPI_File_write(file, "xy", 2, MPI_CHAR, &status));
    OK(MPI_File_read_at(file, 0, letters, 2, MPI_CHAR, &status));
    CHECK(strcmp(letters, "xy") == 0);
    FAILS(MPI_File_write(file, &rank, 1, MPI_INT, &status), MPI_ERR_CONVERSION);
}

int main(void) {
    start();
    file = scratch_file(WORLD, NAME);
    for (int kind = 0; kind < 15; kind++) {
        CASE("for constructor %d", kind);
        lies_like(build(kind, MPI_LONG), build(kind, MPI_INT));
    }
    CASE("with values");
    external_values();
    OK(MPI_Register_datarep("text", parse, print, extent_of, &refusing));
    OK(MPI_Register_datarep_c("large text", parse_c, print_c, extent_of, &refusing));
    FAILS(MPI_Register_datarep("text", parse, print, extent_of, NULL), MPI_ERR_DUP_DATAREP);
    FAILS(MPI_Register_datarep("native", parse, print, extent_of, NULL), MPI_ERR_DUP_DATAREP);
    as_text("text");
    as_text("large text");
    without_functions();
    OK(MPI_File_close(&file));
    return MPI_Finalize();
}
