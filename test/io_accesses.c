/* Each of the calls that read and write, in both forms; the shared pointer; offsets past 4 GiB. */
// ranks: 1 3
#include "support/io.h"

enum { COUNT = 300, FIRST = 7 };
static const char NAME[] = "accesses.dat";
static MPI_File file;
static MPI_Status status;
static MPI_Request request;
static int out[COUNT], in[COUNT], turn;

enum pointer { EXPLICIT, INDIVIDUAL, SHARED, ORDERED };

static void rewind_all(void) {
    MPI_File_seek(file, FIRST, MPI_SEEK_SET);
    MPI_File_seek_shared(file, FIRST, MPI_SEEK_SET);
    memset(&status, 0, sizeof status);
}

static void prepare(enum pointer pointer) {
    turn++;
    for (int i = 0; i < COUNT; i++) out[i] = turn * 100000 + (pointer == SHARED ? 0 : rank * 1000) + i, in[i] = -1;
    if (pointer < SHARED) interleave(file, MPI_INT, 1, "native");
    else MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    rewind_all();
}

static void moved(enum pointer pointer) {
    EQUAL(count_of(&status, MPI_INT), COUNT);
    MPI_Barrier(WORLD);
    EQUAL(position_of(file), FIRST + (pointer == INDIVIDUAL ? COUNT : 0));
    EQUAL(shared_position_of(file), FIRST + (pointer >= SHARED ? size * COUNT : 0));
    int stored[3 * COUNT];
    peek(NAME, 4 * FIRST * (pointer < SHARED ? size : 1), stored, 4 * size * COUNT);
    for (int i = 0; i < COUNT; i++) EQUAL(stored[pointer < SHARED ? i * size + rank : rank * COUNT + i], out[i]);
    rewind_all();
}

#define PAIR(pointer, write, read)                                                                                     \
    CASE("for %s", #write);                                                                                            \
    prepare(pointer), write, moved(pointer), read, moved(pointer);                                                     \
    CHECK(memcmp(in, out, sizeof in) == 0)

#define AT file, FIRST
#define BLOCKING(pointer, how, ...)                                                                                    \
    PAIR(pointer, MPI_File_write##how(__VA_ARGS__, out, COUNT, MPI_INT, &status),                                      \
         MPI_File_read##how(__VA_ARGS__, in, COUNT, MPI_INT, &status))
#define NONBLOCKING(pointer, how, ...)                                                                                 \
    PAIR(pointer, (MPI_File_iwrite##how(__VA_ARGS__, out, COUNT, MPI_INT, &request), MPI_Wait(&request, &status)),     \
         (MPI_File_iread##how(__VA_ARGS__, in, COUNT, MPI_INT, &request), MPI_Wait(&request, &status)))
#define SPLIT(pointer, how, end, ...)                                                                                  \
    PAIR(pointer, (MPI_File_write##how(__VA_ARGS__, out, COUNT, MPI_INT), MPI_File_write##end(file, out, &status)),    \
         (MPI_File_read##how(__VA_ARGS__, in, COUNT, MPI_INT), MPI_File_read##end(file, in, &status)))

#define EVERY_CALL(form)                                                                                               \
    BLOCKING(EXPLICIT, _at##form, AT);                                                                                 \
    BLOCKING(EXPLICIT, _at_all##form, AT);                                                                             \
    BLOCKING(INDIVIDUAL, form, file);                                                                                  \
    BLOCKING(INDIVIDUAL, _all##form, file);                                                                            \
    BLOCKING(SHARED, _shared##form, file);                                                                             \
    BLOCKING(ORDERED, _ordered##form, file);                                                                           \
    NONBLOCKING(EXPLICIT, _at##form, AT);                                                                              \
    NONBLOCKING(EXPLICIT, _at_all##form, AT);                                                                          \
    NONBLOCKING(INDIVIDUAL, form, file);                                                                               \
    NONBLOCKING(INDIVIDUAL, _all##form, file);                                                                         \
    NONBLOCKING(SHARED, _shared##form, file);                                                                          \
    SPLIT(EXPLICIT, _at_all_begin##form, _at_all_end, AT);                                                             \
    SPLIT(INDIVIDUAL, _all_begin##form, _all_end, file);                                                               \
    SPLIT(ORDERED, _ordered_begin##form, _ordered_end, file)

static void shared_records_are_all_kept(void) {
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    MPI_File_set_size(file, 0);
    for (int i = 0; i < COUNT; i++) MPI_File_write_shared(file, &(int){i * size + rank}, 1, MPI_INT, &status);
    MPI_File_sync(file);
    int stored[3 * COUNT], next[3] = {0};
    EQUAL(peek(NAME, 0, stored, sizeof stored), 4 * size * COUNT);
    for (int i = 0; i < size * COUNT; i++) EQUAL(stored[i] / size, next[stored[i] % size]++);
    MPI_File_seek_shared(file, -5, MPI_SEEK_END);
    MPI_File_seek_shared(file, 2, MPI_SEEK_CUR);
    EQUAL(shared_position_of(file), size * COUNT - 3);
}

static void many_collectives_at_once(void) {
    enum { CALLS = 30, EACH = COUNT / CALLS };
    MPI_Request requests[CALLS];
    prepare(INDIVIDUAL);
    for (int i = 0; i < CALLS; i++) MPI_File_iwrite_all(file, out + i * EACH, EACH, MPI_INT, &requests[i]);
    for (int i = 0; i < CALLS; i++) MPI_Wait(&requests[rank % 2 ? i : CALLS - 1 - i], MPI_STATUS_IGNORE);
    MPI_File_read_at_all(AT, in, COUNT, MPI_INT, &status);
    CHECK(memcmp(in, out, sizeof in) == 0);
}

/* The file is sparse. With one item in each tile of 3 GiB, most of it is in nobody's round. */
static void far_offsets(void) {
    const MPI_Offset base = 5LL << 30, stride = 3LL << 30;
    MPI_Datatype tile;
    MPI_Offset offset;
    MPI_Type_create_resized(MPI_INT, 0, stride, &tile);
    MPI_Type_commit(&tile);
    MPI_File_set_view(file, base + 4 * rank, MPI_INT, tile, "native", MPI_INFO_NULL);
    MPI_Type_free(&tile);
    MPI_File_write_at_all(file, 1, out, 4, MPI_INT, &status);
    MPI_Barrier(WORLD);
    EQUAL(size_of(file), base + 4 * stride + 4 * size);
    MPI_File_get_byte_offset(file, 3, &offset);
    EQUAL(offset, base + 3 * stride + 4 * rank);
    EQUAL(peek(NAME, offset, in, 4), 4);
    EQUAL(in[0], out[2]);
    MPI_File_seek(file, -3, MPI_SEEK_END);
    EQUAL(position_of(file), 2);
    MPI_File_read_all(file, in, 9, MPI_INT, &status);
    EQUAL(count_of(&status, MPI_INT), 3);
    CHECK(memcmp(in, out + 1, 12) == 0);
}

/* A filetype may overlap itself in a read-only file, and tiles may interleave in any. */
static void views_that_do_not_rise(void) {
    MPI_Datatype pair, tile;
    MPI_File reader;
    MPI_Type_vector(2, 1, 2, MPI_INT, &pair);
    MPI_Type_create_resized(pair, 0, 4, &tile);
    MPI_Type_commit(&tile);
    MPI_File_set_view(file, 16 * rank, MPI_INT, tile, "native", MPI_INFO_NULL);
    MPI_File_write_all(file, (int[]){10, 12, 11, 13}, 4, MPI_INT, &status);
    MPI_Type_free(&pair), MPI_Type_free(&tile);
    MPI_File_sync(file);

    MPI_Type_vector(3, 2, 1, MPI_INT, &tile);
    MPI_Type_commit(&tile);
    OK(MPI_File_open(WORLD, NAME, MPI_MODE_RDONLY, MPI_INFO_NULL, &reader));
    OK(MPI_File_set_view(reader, 16 * rank, MPI_INT, tile, "native", MPI_INFO_NULL));
    OK(MPI_File_read_all(reader, in, 6, MPI_INT, &status));
    CHECK(memcmp(in, (int[]){10, 11, 11, 12, 12, 13}, 24) == 0);
    MPI_Type_free(&tile);
    MPI_File_close(&reader);
}

int main(void) {
    start();
    file = scratch_file(WORLD, NAME);
    EVERY_CALL();
    EVERY_CALL(_c);
    CASE("after the calls");
    shared_records_are_all_kept();
    many_collectives_at_once();
    views_that_do_not_rise();
    far_offsets();
    MPI_File_close(&file);
    return MPI_Finalize();
}
