/* Reading and making info objects. */
#ifndef HINTS_H
#define HINTS_H

#include "check.h"

#define SAME_TEXT(got, wanted) CHECK(strcmp(got, wanted) == 0)

/* The value of a key, or "unset". It lasts until the next call. */
static inline const char *hint(MPI_Info info, const char *key) {
    static char value[MPI_MAX_INFO_VAL];
    int room = sizeof value, found;
    MPI_Info_get_string(info, key, &room, value, &found);
    return found ? value : "unset";
}

static inline const char *comm_hint(MPI_Comm comm, const char *key) {
    MPI_Info info;
    MPI_Comm_get_info(comm, &info);
    const char *value = hint(info, key);
    MPI_Info_free(&info);
    return value;
}

static inline MPI_Info info_with(const char *key, const char *value) {
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, key, value);
    return info;
}

#endif
