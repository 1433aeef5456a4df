/* Making windows, their memory, and their attributes, names, hints and handlers. */
// ranks: 1 2 3
// also with: osc=pt2pt
#include <sys/mman.h>

#include "support/rma.h"

static int next, previous;

static void *attribute(MPI_Win win, int key) {
    void *value;
    int found;
    MPI_Win_get_attr(win, key, &value, &found);
    return found ? value : NULL;
}

static void has_facts(MPI_Win win, void *base, MPI_Aint bytes, int unit, int flavor) {
    CHECK(attribute(win, MPI_WIN_BASE) == base);
    EQUAL(*(MPI_Aint *)attribute(win, MPI_WIN_SIZE), bytes);
    EQUAL(*(int *)attribute(win, MPI_WIN_DISP_UNIT), unit);
    EQUAL(*(int *)attribute(win, MPI_WIN_CREATE_FLAVOR), flavor);
    EQUAL(*(int *)attribute(win, MPI_WIN_MODEL), MPI_WIN_UNIFIED);
}

static MPI_Info info_with(const char *key, const char *value) {
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, key, value);
    return info;
}

/* Rank 0 has no memory, and each other rank has its own size and unit. */
static void uneven(int flavor, int large) {
    int unit = sizeof(int) * (rank + 1), own[64], *base = rank ? own : NULL, query_unit;
    MPI_Aint bytes = 3 * unit * (rank > 0), query_bytes, wide_unit;
    MPI_Win win;
    int is_mapped = !by_messages();
#define MAKE(Name, ...) (large ? Name##_c(__VA_ARGS__, &win) : Name(__VA_ARGS__, &win))
    if (flavor == MPI_WIN_FLAVOR_CREATE) MAKE(MPI_Win_create, base, bytes, unit, MPI_INFO_NULL, WORLD);
    if (flavor == MPI_WIN_FLAVOR_ALLOCATE) MAKE(MPI_Win_allocate, bytes, unit, MPI_INFO_NULL, WORLD, &base);
    if (flavor == MPI_WIN_FLAVOR_SHARED) MAKE(MPI_Win_allocate_shared, bytes, unit, MPI_INFO_NULL, WORLD, &base);
    has_facts(win, base, bytes, unit, flavor);
    MPI_Win_fence(0, win);
    MPI_Put(&rank, next > 0, MPI_INT, next, 2, next > 0, MPI_INT, win);
    MPI_Win_fence(0, win);
    if (rank) EQUAL(base[2 * (rank + 1)], previous);

    for (int *part, *end = NULL, other = 1; other < size; other++, end = part + query_bytes / sizeof(int)) {
        int shared = flavor == MPI_WIN_FLAVOR_SHARED, asked = other == 1 ? MPI_PROC_NULL : other;
        if (large) MPI_Win_shared_query_c(win, other, &query_bytes, &wide_unit, &part), query_unit = wide_unit;
        else MPI_Win_shared_query(win, asked, &query_bytes, &query_unit, &part);
        int reachable = shared || other == rank || (flavor == MPI_WIN_FLAVOR_ALLOCATE && is_mapped);
        EQUAL(query_unit, sizeof(int) * (other + 1));
        EQUAL(query_bytes, reachable ? 3 * query_unit : 0);
        if (reachable) EQUAL(part[2 * (other + 1)], other - 1);
        if (shared && end) CHECK(part == end);
    }
    MPI_Win_free(&win);
}

/* Only the pages that are touched take memory. */
static void past_4_gib(void) {
    MPI_Aint bytes = 5L << 30;
    char *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    MPI_Win win;
    CHECK(memory != MAP_FAILED);
    MPI_Win_create_c(memory, bytes, 1L << 32, MPI_INFO_NULL, WORLD, &win);
    MPI_Win_fence(0, win);
    MPI_Put("far", 4, MPI_CHAR, next, 1, 4, MPI_CHAR, win);
    MPI_Win_fence(0, win);
    CHECK(!strcmp(memory + (1L << 32), "far") && !memory[0]);
    MPI_Win_free(&win);
    munmap(memory, bytes);
}

/* Before dynamic windows, programs exposed their whole address space. */
static void from_bottom(void) {
    int value = -1;
    MPI_Aint own, theirs;
    MPI_Win win;
    MPI_Get_address(&value, &own);
    MPI_Sendrecv(&own, 1, MPI_AINT, previous, 0, &theirs, 1, MPI_AINT, next, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Win_create(MPI_BOTTOM, PTRDIFF_MAX, 1, MPI_INFO_NULL, WORLD, &win);
    MPI_Win_fence(0, win);
    MPI_Put(&rank, 1, MPI_INT, next, theirs, 1, MPI_INT, win);
    MPI_Win_fence(0, win);
    EQUAL(value, previous);
    MPI_Win_free(&win);
}

/* Many pieces of both sorts come and go, and one datatype reaches into all that remain. */
static void attachments(void) {
    enum { PIECES = 300 };
    int *pieces[PIECES], values[PIECES / 2];
    MPI_Aint own[PIECES / 2], theirs[PIECES / 2];
    MPI_Datatype across;
    MPI_Win win;
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
    has_facts(win, MPI_BOTTOM, 0, 1, MPI_WIN_FLAVOR_DYNAMIC);
    for (int i = 0; i < PIECES; i++) {
        if (i % 3) MPI_Alloc_mem(i % 50 == 1 ? 1 << 20 : 4, MPI_INFO_NULL, &pieces[i]);
        else pieces[i] = malloc(4);
        *pieces[i] = i;
        MPI_Win_attach(win, pieces[i], 4);
        MPI_Get_address(pieces[i], &own[i / 2]);
        values[i / 2] = 1000;
    }
    for (int i = 0; i < PIECES; i += 2) MPI_Win_detach(win, pieces[i]);
    MPI_Sendrecv(own, LENGTH(own), MPI_AINT, previous, 0, theirs, LENGTH(own), MPI_AINT, next, 0, WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Type_create_hindexed_block(LENGTH(own), 1, theirs, MPI_INT, &across), MPI_Type_commit(&across);
    MPI_Win_fence(0, win);
    MPI_Accumulate(values, LENGTH(own), MPI_INT, next, 0, 1, across, MPI_PROD, win);
    for (int i = 0; i < LENGTH(own); i++) MPI_Accumulate(values, 1, MPI_INT, next, theirs[i], 1, MPI_INT, MPI_SUM, win);
    MPI_Win_fence(0, win);
    MPI_Win_free(&win);
    for (int i = 0; i < PIECES; i++) {
        EQUAL(*pieces[i], i % 2 ? 1000 * i + 1000 : i);
        if (i % 3) MPI_Free_mem(pieces[i]);
        else free(pieces[i]);
    }
    MPI_Type_free(&across);
}

static int mappings(void) {
    FILE *maps = fopen("/proc/self/maps", "r");
    int lines = 0;
    for (int c; (c = getc(maps)) != EOF;) lines += c == '\n';
    fclose(maps);
    return lines;
}

static void memory(void) {
    static int *blocks[20000];
    int before = mappings();
    for (int i = 0; i < LENGTH(blocks); i++) {
        int ints = 1 + i % 97;
        MPI_Alloc_mem(ints * sizeof(int), MPI_INFO_NULL, &blocks[i]);
        blocks[i][0] = blocks[i][ints - 1] = i;
    }
    for (int i = 0; i < 42; i++) {
        Window w = open_window(i % KINDS, 300 << 10);
        close_window(&w);
    }
    CHECK(mappings() < before + 15);
    for (int i = 0; i < LENGTH(blocks); i++) {
        CHECK(blocks[i][0] == i && blocks[i][i % 97] == i);
        MPI_Free_mem(blocks[i]);
    }
    for (long align = 2; align <= 1 << 22; align *= 8) {
        char text[24], *block;
        snprintf(text, sizeof text, "%ld", align);
        MPI_Info info = info_with("mpi_minimum_memory_alignment", text);
        MPI_Alloc_mem(100, info, &block);
        EQUAL((uintptr_t)memset(block, 1, 100) % align, 0);
        MPI_Free_mem(block), MPI_Info_free(&info);
    }
}

static int deleted, raised;

static int on_delete(MPI_Win win, int key, void *value, void *state) {
    CHECK(attribute(win, key) == value && state == &deleted);
    deleted += *(int *)value;
    return MPI_SUCCESS;
}

static void on_error(MPI_Win *win, int *code, ...) { raised = *win == MPI_WIN_NULL ? -1 : class_of(*code); }

static int hint_is(MPI_Win win, const char *key, const char *wanted) {
    char value[64];
    int room = sizeof value, found;
    MPI_Info info;
    MPI_Win_get_info(win, &info);
    MPI_Info_get_string(info, key, &room, value, &found);
    MPI_Info_free(&info);
    return found ? wanted && !strcmp(value, wanted) : !wanted;
}

static void properties(void) {
    MPI_Info info = info_with("alloc_shared_noncontig", "true");
    MPI_Errhandler handler, found;
    MPI_Win win;
    char name[MPI_MAX_OBJECT_NAME], *base;
    int key, length, values[] = {1, 10, 100};
    MPI_Win_allocate_shared(rank != 1, 1, info, on_one_host() ? WORLD : MPI_COMM_SELF, &base, &win);
    CHECK((uintptr_t)base % 4096 == 0 && !base == (rank == 1));
    CHECK(hint_is(win, "alloc_shared_noncontig", "true") && hint_is(win, "accumulate_ordering", "rar,raw,war,waw"));
    MPI_Info_set(info, "accumulate_ordering", "none"), MPI_Info_set(info, "unheard_of", "1");
    MPI_Win_set_info(win, info);
    CHECK(hint_is(win, "accumulate_ordering", "none") && hint_is(win, "unheard_of", NULL));

    MPI_Win_get_name(win, name, &length);
    EQUAL(length, 0);
    MPI_Win_set_name(win, "halo");
    MPI_Win_get_name(win, name, &length);
    CHECK(length == 4 && !strcmp(name, "halo"));
    CHECK(MPI_Win_fromint(MPI_Win_toint(win)) == win);
#ifdef OPEN_MPI
    CHECK(MPI_Win_f2c(MPI_Win_c2f(win)) == win && MPI_Win_f2c(MPI_Win_c2f(MPI_WIN_NULL)) == MPI_WIN_NULL);
#endif

    MPI_Win_get_errhandler(win, &found);
    CHECK(found == MPI_ERRORS_ARE_FATAL);
    MPI_Win_create_errhandler(on_error, &handler);
    MPI_Win_set_errhandler(win, handler);
    MPI_Errhandler_free(&handler);
    MPI_Win_call_errhandler(win, MPI_ERR_OTHER);
    EQUAL(raised, MPI_ERR_OTHER);
    MPI_Win_complete(win);
    EQUAL(raised, MPI_ERR_RMA_SYNC);

    MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, on_delete, &key, &deleted);
    MPI_Win_set_attr(win, key, &values[0]);
    MPI_Win_set_attr(win, key, &values[1]);
    CHECK(deleted == 1 && attribute(win, key) == &values[1]);
    MPI_Win_delete_attr(win, key);
    CHECK(deleted == 11 && !attribute(win, key));
    MPI_Win_set_attr(win, key, &values[2]);
    MPI_Win_free_keyval(&key);
    EQUAL(key, MPI_KEYVAL_INVALID);
    MPI_Win_free(&win);
    EQUAL(deleted, 111);
    MPI_Info_free(&info);
}

/* Programs pass one variable for two arguments, and other libraries let them. */
static void one_variable(void) {
    Window w = open_window(ALLOCATED, sizeof(long));
    long value = 5, wanted = 9;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, w.win);
    for (long before = 0; before <= 5; before += 5) {
        value = 5;
        MPI_Fetch_and_op(&value, &value, MPI_LONG, next, 0, MPI_SUM, w.win), MPI_Win_flush(next, w.win);
        EQUAL(value, before);
    }
    for (int attempt = 0; attempt < 3; attempt++) {
        MPI_Compare_and_swap(&wanted, &value, &value, MPI_LONG, next, 0, w.win), MPI_Win_flush(next, w.win);
        EQUAL(value, attempt < 2 ? 10 : 9);
    }
    MPI_Win_unlock(next, w.win);
    close_window(&w);
}

int main(void) {
    start();
    next = (rank + 1) % size, previous = (rank + size - 1) % size;
    for (int large = 0; large < 2; large++) {
        uneven(MPI_WIN_FLAVOR_CREATE, large);
        uneven(MPI_WIN_FLAVOR_ALLOCATE, large);
        if (on_one_host()) uneven(MPI_WIN_FLAVOR_SHARED, large);
    }
    past_4_gib();
    from_bottom();
    attachments();
    memory();
    properties();
    one_variable();
    MPI_Finalize();
}
