/* Opening, closing and managing files, and the errors of doing it wrongly. */
// ranks: 1 3
#include <sys/fsuid.h>
#include <sys/stat.h>

#include "support/io.h"

static const char NAME[] = "files.dat";
static MPI_File file;
static MPI_Status status;

static int try_open(const char *name, int amode) { return MPI_File_open(WORLD, name, amode, MPI_INFO_NULL, &file); }

static void remove_file(void) {
    MPI_Barrier(WORLD);
    if (rank == 0) OK(MPI_File_delete(NAME, MPI_INFO_NULL));
    MPI_Barrier(WORLD);
    FAILS(MPI_File_delete(NAME, MPI_INFO_NULL), MPI_ERR_NO_SUCH_FILE);
    MPI_Barrier(WORLD);
}

static void modes(void) {
    FAILS(try_open(NAME, MPI_MODE_RDWR), MPI_ERR_NO_SUCH_FILE);
    CHECK(file == MPI_FILE_NULL);
    FAILS(try_open(".", MPI_MODE_RDONLY), MPI_ERR_BAD_FILE);
    FAILS(try_open(NAME, MPI_MODE_CREATE), MPI_ERR_AMODE);
    FAILS(try_open(NAME, MPI_MODE_RDONLY | MPI_MODE_WRONLY), MPI_ERR_AMODE);
    FAILS(try_open(NAME, MPI_MODE_RDONLY | MPI_MODE_CREATE), MPI_ERR_AMODE);
    FAILS(try_open(NAME, MPI_MODE_RDWR | MPI_MODE_SEQUENTIAL), MPI_ERR_AMODE);
    if (size > 1) FAILS(try_open(NAME, rank ? MPI_MODE_RDONLY : MPI_MODE_RDWR), MPI_ERR_NOT_SAME);

    int amode = MPI_MODE_WRONLY | MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_UNIQUE_OPEN, got;
    OK(try_open("ufs:files.dat", amode));
    MPI_File_get_amode(file, &got);
    EQUAL(got, amode);
    OK(MPI_File_write_ordered(file, &rank, 1, MPI_INT, &status));
    FAILS(MPI_File_read(file, &got, 1, MPI_INT, &status), MPI_ERR_ACCESS);
    OK(MPI_File_close(&file));
    CHECK(file == MPI_FILE_NULL);
    FAILS(try_open(NAME, amode), MPI_ERR_FILE_EXISTS);

    OK(try_open(NAME, MPI_MODE_RDONLY | MPI_MODE_APPEND));
    EQUAL(position_of(file), 4 * size);
    EQUAL(shared_position_of(file), 4 * size);
    FAILS(MPI_File_write(file, &got, 1, MPI_INT, &status), MPI_ERR_READ_ONLY);
    FAILS(MPI_File_set_size(file, 0), MPI_ERR_READ_ONLY);
    OK(MPI_File_close(&file));

    OK(try_open(NAME, MPI_MODE_RDONLY | MPI_MODE_SEQUENTIAL));
    FAILS(MPI_File_read(file, &got, 1, MPI_INT, &status), MPI_ERR_UNSUPPORTED_OPERATION);
    FAILS(MPI_File_seek_shared(file, 0, MPI_SEEK_SET), MPI_ERR_UNSUPPORTED_OPERATION);
    if (rank == size - 1) OK(MPI_File_read_shared(file, &got, 1, MPI_INT, &status));
    OK(MPI_File_set_view(file, MPI_DISPLACEMENT_CURRENT, MPI_INT, MPI_INT, "native", MPI_INFO_NULL));
    got = -1;
    OK(MPI_File_read_ordered(file, &got, 1, MPI_INT, &status));
    EQUAL(got, rank + 1 < size ? rank + 1 : -1);
    OK(MPI_File_close(&file));
    remove_file();
}

static void permissions(void) {
    MPI_Info info;
    struct stat about;
    MPI_Info_create(&info);
    MPI_Info_set(info, "file_perm", "0600");
    OK(MPI_File_open(WORLD, NAME, MPI_MODE_CREATE | MPI_MODE_RDWR, info, &file));
    MPI_Info_free(&info);
    OK(MPI_File_close(&file));
    CHECK(stat(NAME, &about) == 0 && (about.st_mode & 0777) == 0600);
    MPI_Barrier(WORLD);
    chmod(NAME, 0);
    /* Permissions do not bind root, so the last rank gives that up; its failure is everyone's. */
    if (rank == size - 1 && geteuid() == 0) setfsuid(65534);
    FAILS(try_open(NAME, MPI_MODE_RDWR), MPI_ERR_ACCESS);
    setfsuid(geteuid());
    remove_file();
}

static void sizes(void) {
    struct stat about;
    int got = 0;
    MPI_File_write_at(file, 4 * rank, &(int){42}, 1, MPI_INT, &status);
    OK(MPI_File_preallocate(file, 100000));
    CHECK(stat(NAME, &about) == 0 && about.st_blocks * 512 >= 100000);
    OK(MPI_File_preallocate(file, 0));
    EQUAL(size_of(file), 100000);
    OK(MPI_File_set_size(file, 4 * size));
    EQUAL(size_of(file), 4 * size);
    MPI_File_read_at(file, 4 * rank, &got, 1, MPI_INT, &status);
    EQUAL(got, 42);
    FAILS(MPI_File_set_size(file, -1), MPI_ERR_ARG);
    if (size > 1) FAILS(MPI_File_set_size(file, rank), MPI_ERR_NOT_SAME);
}

static void hint_is(const char *key, const char *wanted) {
    MPI_Info info;
    char value[100];
    int found;
    MPI_File_get_info(file, &info);
    MPI_Info_get_string(info, key, &(int){sizeof value}, value, &found);
    CASE("for the hint %s", key);
    CHECK(wanted ? found && strcmp(value, wanted) == 0 : !found);
    MPI_Info_free(&info);
}

static void properties(void) {
    MPI_Group ours, theirs;
    int answer;
    MPI_Comm_group(WORLD, &ours);
    MPI_File_get_group(file, &theirs);
    MPI_Group_compare(ours, theirs, &answer);
    EQUAL(answer, MPI_IDENT);
    MPI_Group_free(&ours), MPI_Group_free(&theirs);

    for (int atomic = 0; atomic < 2; atomic++) {
        MPI_File_get_atomicity(file, &answer);
        EQUAL(answer, atomic);
        OK(MPI_File_set_atomicity(file, !atomic));
    }
    CHECK(MPI_File_fromint(MPI_File_toint(file)) == file);
#ifdef OPEN_MPI
    CHECK(MPI_File_f2c(MPI_File_c2f(file)) == file && MPI_File_c2f(MPI_FILE_NULL) == 0 && MPI_File_f2c(0) == MPI_FILE_NULL);
#endif

    hint(file, "cb_buffer_size", rank ? "1" : " 65536 ");
    hint(file, "cb_buffer_size", "much");
    hint(file, "collective_buffering", "False");
    hint(file, "colour", "blue");
    hint_is("cb_buffer_size", "65536");
    hint_is("romio_cb_write", "disable");
    hint_is("colour", NULL);
    hint_is("filename", NAME);
}

static int try_view(int first, int second, const char *datarep) {
    MPI_Datatype filetype;
    MPI_Type_create_indexed_block(2, 2, (int[]){first, second}, MPI_INT, &filetype);
    MPI_Type_commit(&filetype);
    int code = MPI_File_set_view(file, 12, MPI_INT, filetype, datarep, MPI_INFO_NULL);
    MPI_Type_free(&filetype);
    return code;
}

static void views(void) {
    OK(try_view(1, 5, "external32"));
    FAILS(try_view(-1, 5, "native"), MPI_ERR_IO);
    FAILS(try_view(0, 1, "native"), MPI_ERR_IO);
    FAILS(try_view(rank == size - 1 ? 9 : 1, 5, "native"), MPI_ERR_IO);
    FAILS(try_view(1, 5, "ebcdic"), MPI_ERR_UNSUPPORTED_DATAREP);
    FAILS(MPI_File_set_view(file, -1, MPI_INT, MPI_INT, "native", MPI_INFO_NULL), MPI_ERR_ARG);
    FAILS(MPI_File_set_view(file, MPI_DISPLACEMENT_CURRENT, MPI_INT, MPI_INT, "native", MPI_INFO_NULL), MPI_ERR_ARG);
    FAILS(MPI_File_set_view(file, 0, MPI_INT, MPI_SHORT, "native", MPI_INFO_NULL), MPI_ERR_TYPE);

    MPI_Offset displacement;
    MPI_Datatype etype, filetype;
    MPI_Aint lb, extent;
    char datarep[MPI_MAX_DATAREP_STRING];
    MPI_File_get_view(file, &displacement, &etype, &filetype, datarep);
    MPI_Type_get_extent(filetype, &lb, &extent);
    CHECK(displacement == 12 && etype == MPI_INT && lb == 4 && extent == 24 && strcmp(datarep, "external32") == 0);
    OK(MPI_Type_free(&filetype));

    int value = 0;
    FAILS(MPI_File_seek(file, -1, MPI_SEEK_CUR), MPI_ERR_ARG);
    FAILS(MPI_File_seek(file, 0, 12345), MPI_ERR_ARG);
    FAILS(MPI_File_write_at(file, -1, &value, 1, MPI_INT, &status), MPI_ERR_ARG);
    FAILS(MPI_File_write_at(file, INT64_MAX / 5, &value, 1, MPI_INT, &status), MPI_ERR_ARG);
    FAILS(MPI_File_read_all_end(file, &value, &status), MPI_ERR_REQUEST);
    OK(MPI_File_read_all_begin(file, &value, 1, MPI_INT));
    FAILS(MPI_File_read_all_begin(file, &value, 1, MPI_INT), MPI_ERR_REQUEST);
    FAILS(MPI_File_write_all_end(file, &value, &status), MPI_ERR_REQUEST);
    OK(MPI_File_read_all_end(file, &value, &status));
    EQUAL(position_of(file), 1);
}

static int calls, last_class;
static MPI_File last_file;

static void note(MPI_File *culprit, int *code, ...) { calls++, last_file = *culprit, last_class = class_of(*code); }

static void forgive(MPI_File *culprit, int *code, ...) { last_file = *culprit, *code = MPI_SUCCESS; }

static void handlers(void) {
    MPI_Errhandler handler, got;
    MPI_File_get_errhandler(MPI_FILE_NULL, &got);
    CHECK(got == MPI_ERRORS_RETURN);
    FAILS(MPI_File_sync(MPI_FILE_NULL), MPI_ERR_FILE);
    MPI_File_create_errhandler(note, &handler);
    MPI_File_set_errhandler(MPI_FILE_NULL, handler);
    FAILS(try_open(NAME, MPI_MODE_RDONLY), MPI_ERR_NO_SUCH_FILE);
    CHECK(calls == 1 && last_file == MPI_FILE_NULL && last_class == MPI_ERR_NO_SUCH_FILE);

    OK(try_open(NAME, MPI_MODE_RDWR | MPI_MODE_CREATE | MPI_MODE_DELETE_ON_CLOSE));
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN);
    MPI_File_get_errhandler(file, &got);
    CHECK(got == handler);
    MPI_Errhandler_free(&got), MPI_Errhandler_free(&handler);
    OK(MPI_File_call_errhandler(file, MPI_ERR_QUOTA));
    CHECK(calls == 2 && last_file == file && last_class == MPI_ERR_QUOTA);

    MPI_File closed = file;
    if (rank == 0) unlink(NAME);
    FAILS(MPI_File_close(&file), MPI_ERR_NO_SUCH_FILE);
    CHECK(calls == 3 && last_file == closed && file == MPI_FILE_NULL);

    /* The call returns the code that the handler leaves. */
    MPI_File_create_errhandler(forgive, &handler);
    MPI_File_set_errhandler(MPI_FILE_NULL, handler);
    OK(try_open(NAME, MPI_MODE_RDONLY));
    CHECK(last_file == MPI_FILE_NULL);
    MPI_Errhandler_free(&handler);
}

int main(void) {
    start();
    modes();
    permissions();
    file = scratch_file(WORLD, NAME);
    MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
    sizes();
    properties();
    views();
    OK(MPI_File_close(&file));
    handlers();
    return MPI_Finalize();
}
