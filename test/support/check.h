/* What every C test uses. */
#ifndef CHECK_H
#define CHECK_H

#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
#define LENGTH(array) ((int)(sizeof(array) / sizeof *(array)))

static int rank, size;

/* A test may describe its current case here, for the message of a failure. */
static _Thread_local char context[256];
#define CASE(...) snprintf(context, sizeof context, __VA_ARGS__)

static inline void require(int holds, const char *file, int line, const char *text, long long got, long long wanted) {
    if (holds) return;
    fprintf(stderr, "%s:%d: rank %d of %d: %s: got %lld, wanted %lld %s\n", file, line, rank, size, text, got, wanted,
            context);
    exit(1);
}

static inline void require_equal(const char *file, int line, const char *text, long long got, long long wanted) {
    require(got == wanted, file, line, text, got, wanted);
}

static inline int class_of(int code) {
    int class;
    MPI_Error_class(code, &class);
    return class;
}

#define CHECK(condition) require(!!(condition), __FILE__, __LINE__, #condition, 0, 1)
#define EQUAL(got, wanted) require_equal(__FILE__, __LINE__, #got, (got), (wanted))
/* The call returns an error of that class; its handler must be MPI_ERRORS_RETURN. */
#define FAILS(call, class) require_equal(__FILE__, __LINE__, #call, class_of(call), (class))

static inline void learn_place(void) {
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
}

static inline void start(void) {
    MPI_Init(NULL, NULL);
    learn_place();
}

/* A hash, for data that any rank can predict. */
static inline uint64_t mix(uint64_t value) {
    value = (value ^ value >> 31) * 0x9e3779b97f4a7c15u + 1;
    value = (value ^ value >> 29) * 0xd6e8feb86659fd93u;
    return value ^ value >> 32;
}

/* Seeded choices, the same on every rank that makes the same calls. */
static _Thread_local uint64_t seed = 1;

static inline int below(int limit) { return (int)(mix(seed++) % (uint64_t)limit); }

#endif
