/* Windows on every kind of memory, for the one-sided tests. */
#ifndef RMA_H
#define RMA_H

#include "check.h"

enum { HEAP, ALLOC_MEM, ALLOCATED, SHARED, DYNAMIC_HEAP, DYNAMIC_ALLOC_MEM, MIXED, KINDS };

typedef struct {
    MPI_Win win;
    int kind, on_heap;
    void *memory;
    MPI_Aint *start; /* the displacement of each rank's first byte; the unit is 1 */
} Window;

static inline int on_one_host(void) {
    MPI_Comm host;
    int seats;
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_size(host, &seats), MPI_Comm_free(&host);
    return seats == size;
}

static inline int is_dynamic(int kind) { return kind == DYNAMIC_HEAP || kind == DYNAMIC_ALLOC_MEM; }

/* Its memory is zeros on every rank by the time that this returns. */
static inline Window open_window(int kind, MPI_Aint bytes) {
    if (kind == SHARED && !on_one_host()) kind = ALLOCATED;
    Window w = {.kind = kind, .start = calloc(size, sizeof(MPI_Aint))};
    w.on_heap = kind == HEAP || kind == DYNAMIC_HEAP || (kind == MIXED && rank % 2);
    if (kind == ALLOCATED) {
        MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, WORLD, &w.memory, &w.win);
    } else if (kind == SHARED) {
        MPI_Win_allocate_shared(bytes, 1, MPI_INFO_NULL, WORLD, &w.memory, &w.win);
    } else {
        if (w.on_heap) w.memory = malloc(bytes + 1);
        else MPI_Alloc_mem(bytes, MPI_INFO_NULL, &w.memory);
        if (is_dynamic(kind)) {
            MPI_Aint own;
            MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &w.win);
            MPI_Win_attach(w.win, w.memory, bytes);
            MPI_Get_address(w.memory, &own);
            MPI_Allgather(&own, 1, MPI_AINT, w.start, 1, MPI_AINT, WORLD);
        } else {
            MPI_Win_create(w.memory, bytes, 1, MPI_INFO_NULL, WORLD, &w.win);
        }
    }
    if (bytes) memset(w.memory, 0, bytes);
    MPI_Barrier(WORLD);
    return w;
}

static inline void close_window(Window *w) {
    MPI_Barrier(WORLD);
    if (is_dynamic(w->kind)) MPI_Win_detach(w->win, w->memory);
    MPI_Win_free(&w->win);
    CHECK(w->win == MPI_WIN_NULL);
    if (w->on_heap) free(w->memory);
    else if (w->kind != ALLOCATED && w->kind != SHARED) MPI_Free_mem(w->memory);
    free(w->start);
}

static inline int is_set(const char *parameter, const char *value) {
    const char *given = getenv(parameter);
    return given && !strcmp(given, value);
}

static inline int by_messages(void) {
    const char *transports = getenv("OMPI_MCA_btl");
    return is_set("OMPI_MCA_osc", "pt2pt") || (transports && !strstr(transports, "sm")) || !on_one_host();
}

#endif
