/* Random views and accesses, against a model of the file that every rank keeps. */
// ranks: 1 2 3 5
#include "support/io.h"

enum { MOST_RANKS = 5, MOST_BLOCKS = 40, MOST_ITEMS = 100000, MODEL_BYTES = 16 << 20, UNTOUCHED = 0xa5 };
static const char NAME[] = "model.dat";

static unsigned char model[MODEL_BYTES], seen[MODEL_BYTES], memory[3 * 8 * MOST_ITEMS];
static long model_size;

/* The file is tiled with blocks of items. A block belongs to one rank, to none, or to all. */
enum { EVERYBODY = -2 };
static struct {
    MPI_Datatype etype;
    int width, swapped, blocks, extent;
    long displacement;
    /* For each rank, the items of a tile that it sees. */
    int *items[MOST_RANKS], per_tile[MOST_RANKS];
} view;

static long offset_of(int who, long item) {
    long tile = item / view.per_tile[who];
    return view.displacement + (tile * view.extent + view.items[who][item % view.per_tile[who]]) * view.width;
}

static void choose_view(MPI_File file) {
    const MPI_Datatype etypes[] = {MPI_BYTE, MPI_SHORT, MPI_INT, MPI_INT64_T};
    int kind = below(4), longest = (int[]){1, 3, 20, 300, 9000}[below(5)], regular = below(3) == 0;
    view.etype = etypes[kind], view.width = 1 << kind, view.swapped = below(4) == 0;
    view.blocks = 1 + below(longest > 300 ? 6 : MOST_BLOCKS), view.extent = 0, view.displacement = below(5000);
    int lengths[MOST_BLOCKS], starts[MOST_BLOCKS], mine = 0, holes = below(2);
    for (int who = 0; who < size; who++) {
        view.items[who] = realloc(view.items[who], sizeof(int) * view.blocks * longest);
        view.per_tile[who] = 0;
    }
    for (int block = 0; block < view.blocks; block++) {
        int length = regular ? longest : 1 + below(longest);
        int owner = regular ? block % (size + holes) : below(size + 2 * holes) - 2 * holes;
        for (int who = 0; who < size; who++) {
            if (owner != who && owner != EVERYBODY) continue;
            for (int item = 0; item < length; item++) view.items[who][view.per_tile[who]++] = view.extent + item;
            if (who == rank) lengths[mine] = length, starts[mine++] = view.extent;
        }
        view.extent += length;
    }
    MPI_Datatype blocks, tile, tiles;
    MPI_Type_indexed(mine, lengths, starts, view.etype, &blocks);
    MPI_Type_create_resized(blocks, 0, (MPI_Aint)view.extent * view.width, &tile);
    MPI_Type_contiguous(1 + below(3), tile, &tiles);
    MPI_Type_commit(&tiles);
    const char *datarep = view.swapped ? "external32" : below(2) ? "native" : "internal";
    MPI_File_set_view(file, view.displacement, view.etype, tiles, datarep, MPI_INFO_NULL);
    MPI_Type_free(&blocks), MPI_Type_free(&tile), MPI_Type_free(&tiles);

    hint(file, "romio_cb_read", (const char *[]){"automatic", "enable", "enable", "disable"}[below(4)]);
    hint(file, "romio_cb_write", (const char *[]){"automatic", "automatic", "enable", "disable"}[below(4)]);
    hint(file, "cb_buffer_size", (const char *[]){"1", "20000", "1000000"}[below(3)]);
    hint(file, "cb_nodes", (const char *[]){"1", "2", "99"}[below(3)]);
    MPI_File_set_atomicity(file, below(8) == 0);
}

/* Where a byte of an item in memory is within the item in the file. */
static int stored(int byte) { return view.swapped && *(const char *)&(int){1} ? view.width - 1 - byte : byte; }

#define CALL(verb)                                                                                                     \
    switch (style) {                                                                                                   \
    case 0: MPI_File_##verb##_at(file, first, memory, count, type, &status); break;                                    \
    case 1: MPI_File_##verb(file, memory, count, type, &status); break;                                                \
    case 2: MPI_File_i##verb##_at(file, first, memory, count, type, &request); break;                                  \
    case 3: MPI_File_##verb##_at_all(file, first, memory, count, type, &status); break;                                \
    case 4: MPI_File_##verb##_all(file, memory, count, type, &status); break;                                          \
    case 5: MPI_File_i##verb##_at_all(file, first, memory, count, type, &request); break;                              \
    default:                                                                                                           \
        MPI_File_##verb##_all_begin(file, memory, count, type);                                                        \
        MPI_File_##verb##_all_end(file, memory, &status);                                                              \
    }

static void access_once(MPI_File file) {
    int writing = below(2), style = below(7), limit = (int[]){5, 300, 10000, MOST_ITEMS}[below(4)];
    int count = 0, spread = 1;
    long first = 0;
    uint64_t salt = mix(seed++);
    for (int who = 0; who < size; who++) {
        int its_first = below(1 + below(2) * limit), its_count = below(8) ? below(limit) : 0, its_spread = 1 + below(3);
        if (view.per_tile[who] == 0) its_first = its_count = 0;
        while (its_count > 0 && offset_of(who, its_first + its_count) >= MODEL_BYTES) its_first /= 2, its_count /= 2;
        if (who == rank) first = its_first, count = its_count, spread = its_spread;
        if (who == rank) memset(memory, UNTOUCHED, 24 * count + 8);
        for (long item = 0; writing && item < its_count; item++) {
            /* Ranks that overlap write the same bytes. */
            long offset = offset_of(who, its_first + item);
            uint64_t value = mix(salt + offset);
            const unsigned char *bytes = (const unsigned char *)&value;
            for (int byte = 0; byte < view.width; byte++) model[offset + stored(byte)] = bytes[byte];
            if (who == rank) memcpy(memory + item * spread * view.width, &value, view.width);
            if (model_size < offset + view.width) model_size = offset + view.width;
        }
    }

    MPI_Datatype type;
    MPI_Status status;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Type_create_resized(view.etype, 0, spread * view.width, &type);
    MPI_Type_commit(&type);
    MPI_File_seek(file, first, MPI_SEEK_SET);
    if (writing) CALL(write) else CALL(read);
    MPI_Type_free(&type);
    if (request != MPI_REQUEST_NULL) MPI_Wait(&request, &status);
    EQUAL(position_of(file), first + (style == 1 || style == 4 || style == 6 ? count : 0));

    long found = 0;
    for (long item = 0; item < count; item++) {
        long offset = offset_of(rank, first + item);
        const unsigned char *got = memory + item * spread * view.width;
        int whole = offset + view.width <= model_size;
        for (int byte = 0; byte < spread * view.width; byte++) {
            /* Of an item that the end of the file cuts, only unconverted bytes can be given. */
            int there = byte < view.width && (view.swapped ? whole : offset + byte < model_size);
            EQUAL(got[byte], there ? model[offset + stored(byte)] : UNTOUCHED);
            found += there;
        }
    }
    EQUAL(count_of(&status, MPI_BYTE), found);
    MPI_Barrier(WORLD);

    EQUAL(size_of(file), model_size);
    if (writing && rank == 0) {
        EQUAL(peek(NAME, 0, seen, model_size), model_size);
        CHECK(memcmp(seen, model, model_size) == 0);
    }
    if (view.per_tile[rank] > 0) {
        MPI_Offset offset;
        MPI_File_get_byte_offset(file, first, &offset);
        EQUAL(offset, offset_of(rank, first));
        MPI_File_seek(file, 0, MPI_SEEK_END);
        long end = position_of(file);
        CHECK(offset_of(rank, end) >= model_size && (end == 0 || offset_of(rank, end - 1) < model_size));
    }
    MPI_Barrier(WORLD);
}

int main(int argc, char **argv) {
    start();
    MPI_File file = scratch_file(WORLD, NAME);
    for (int trial = 0; trial < (argc > 1 ? atoi(argv[1]) : 60); trial++) {
        seed = 1000003u * trial + size;
        choose_view(file);
        long kept = below((int)model_size + 1);
        MPI_File_set_size(file, kept);
        memset(model + kept, 0, model_size - kept);
        model_size = kept;
        for (int step = 0; step < 5; step++) {
            CASE("in trial %d, step %d", trial, step);
            access_once(file);
        }
    }
    MPI_File_close(&file);
    return MPI_Finalize();
}
