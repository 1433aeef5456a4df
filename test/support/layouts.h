/* Several datatypes with one signature, so that the two sides of a test can describe their data differently. */
#ifndef LAYOUTS_H
#define LAYOUTS_H

#include "check.h"

typedef uint64_t word;
#define GAP ((word)0xa5a5a5a5a5a5a5a5u)

enum { PLAIN, SPACED, SWAPPED, BACKWARD, LAYOUTS };

/* An array of an even number of words. Everything between and around them holds GAP. */
typedef struct {
    int layout;
    long words, span;
    MPI_Datatype type;
    word *memory, *origin;
} array;

static inline MPI_Datatype layout_type(int layout) {
    MPI_Datatype type = MPI_UINT64_T;
    if (layout == SPACED) MPI_Type_create_resized(MPI_UINT64_T, 0, 16, &type);
    if (layout == SWAPPED) MPI_Type_create_indexed_block(2, 1, (int[]){1, 0}, MPI_UINT64_T, &type);
    if (layout == BACKWARD) MPI_Type_create_resized(MPI_UINT64_T, 0, -8, &type);
    if (layout != PLAIN) MPI_Type_commit(&type);
    return type;
}

static inline long layout_offset(int layout, long index) {
    return layout == SPACED ? 2 * index : layout == SWAPPED ? index ^ 1 : layout == BACKWARD ? -index : index;
}

static inline word *at(const array *a, long index) { return a->origin + layout_offset(a->layout, index); }

/* How many of the array's elements hold that many words. */
static inline int elements(const array *a, long words) { return a->layout == SWAPPED ? words / 2 : words; }

static inline array new_array(int layout, long words) {
    array a = {layout, words, (layout == SPACED ? 2 : 1) * words + 4, layout_type(layout), NULL, NULL};
    a.memory = memset(malloc(8 * a.span), GAP & 0xff, 8 * a.span);
    a.origin = layout == BACKWARD ? a.memory + a.span - 3 : a.memory + 2;
    return a;
}

/* Words that tell where they came from: `stream` names the sender and the purpose. */
static inline void fill(const array *a, long first, long words, word stream) {
    for (long i = 0; i < words; i++) *at(a, first + i) = mix(stream) + i;
}

static inline void expect(const array *a, long first, long words, word stream) {
    for (long i = 0; i < words; i++) EQUAL(*at(a, first + i), mix(stream) + i);
}

/* Checks that the gaps are untouched. */
static inline void free_array(array *a) {
    for (long i = 0; i < a->words; i++) *at(a, i) = GAP;
    for (long i = 0; i < a->span; i++) EQUAL(a->memory[i], GAP);
    if (a->layout != PLAIN && a->type != MPI_DATATYPE_NULL) MPI_Type_free(&a->type);
    free(a->memory);
}

#endif
