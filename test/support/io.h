/* What the tests of files use. */
#ifndef IO_H
#define IO_H

#include <fcntl.h>
#include <unistd.h>

#include "check.h"

#define OK(call) FAILS(call, MPI_SUCCESS)

/* A new, empty file that goes when it is closed, and whose errors are fatal. */
static inline MPI_File scratch_file(MPI_Comm comm, const char *name) {
    MPI_File file;
    int amode = MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE;
    OK(MPI_File_open(comm, name, amode, MPI_INFO_NULL, &file));
    MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
    return file;
}

static inline void hint(MPI_File file, const char *key, const char *value) {
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, key, value);
    MPI_File_set_info(file, info);
    MPI_Info_free(&info);
}

/* Gives the ranks blocks of `block` etypes in turn. */
static inline void interleave(MPI_File file, MPI_Datatype etype, int block, const char *datarep) {
    MPI_Datatype filetype;
    MPI_Type_create_subarray(1, (int[]){block * size}, &block, (int[]){block * rank}, MPI_ORDER_C, etype, &filetype);
    MPI_Type_commit(&filetype);
    OK(MPI_File_set_view(file, 0, etype, filetype, datarep, MPI_INFO_NULL));
    MPI_Type_free(&filetype);
}

/* Reads without MPI, and returns how many bytes there were. */
static inline long peek(const char *name, long offset, void *bytes, long len) {
    int descriptor = open(name, O_RDONLY);
    CHECK(descriptor >= 0);
    long got = pread(descriptor, bytes, len, offset);
    close(descriptor);
    return got;
}

static inline int count_of(const MPI_Status *status, MPI_Datatype datatype) {
    int count;
    MPI_Get_count(status, datatype, &count);
    return count;
}

static inline MPI_Offset size_of(MPI_File file) {
    MPI_Offset bytes;
    MPI_File_get_size(file, &bytes);
    return bytes;
}

static inline MPI_Offset position_of(MPI_File file) {
    MPI_Offset offset;
    MPI_File_get_position(file, &offset);
    return offset;
}

static inline MPI_Offset shared_position_of(MPI_File file) {
    MPI_Offset offset;
    MPI_File_get_position_shared(file, &offset);
    return offset;
}

#endif
