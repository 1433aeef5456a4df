// Info objects, which work before MPI_Init and after MPI_Finalize, and the one that describes the environment.
// ranks: 2
#include <unistd.h>

#include "support/hints.h"

static void keys_and_values(void) {
    char text[MPI_MAX_INFO_VAL];
    int count, found;
    MPI_Info info = info_with("colour", "red"), copy;
    MPI_Info_set(info, "shape", "round");
    MPI_Info_set(info, "colour", "purple");
    MPI_Info_dup(info, &copy);
    MPI_Info_delete(info, "colour");
    SAME_TEXT(hint(info, "colour"), "unset");
    MPI_Info_free(&info);
    CHECK(info == MPI_INFO_NULL);

    MPI_Info_get_nkeys(copy, &count);
    EQUAL(count, 2);
    MPI_Info_get_nthkey(copy, 1, text);
    SAME_TEXT(text, "shape");
    MPI_Info_get_valuelen(copy, "colour", &count, &found);
    CHECK(found && count == 6);
    MPI_Info_get(copy, "colour", 4, text, &found);
    SAME_TEXT(text, "purp");
    count = 4;
    MPI_Info_get_string(copy, "colour", &count, text, &found);
    SAME_TEXT(text, "pur");
    EQUAL(count, 7);
    count = 0;
    MPI_Info_get_string(copy, "shape", &count, NULL, &found);
    CHECK(found && count == 6);
    MPI_Info_free(&copy);
}

int main(int argc, char **argv) {
    keys_and_values();
    MPI_Info early, given;
    MPI_Info_create_env(0, NULL, &early);
    MPI_Info_create_env(3, (char *[]){"solve", "-n", "4"}, &given);
    SAME_TEXT(hint(given, "command"), "solve");
    SAME_TEXT(hint(given, "argv"), "-n 4");

    int level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    char folder[4096];
    for (int i = 0; i < 2; i++) {
        MPI_Info info = i ? MPI_INFO_ENV : early;
        SAME_TEXT(hint(info, "command"), argv[0]);
        SAME_TEXT(hint(info, "maxprocs"), "2");
        SAME_TEXT(hint(info, "wdir"), getcwd(folder, sizeof folder));
    }
    SAME_TEXT(hint(MPI_INFO_ENV, "thread_level"), "MPI_THREAD_FUNNELED");

    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    char overlong[MPI_MAX_INFO_VAL + 2] = {0};
    memset(overlong, 'x', sizeof overlong - 1);
    FAILS(MPI_Info_set(given, overlong, "value"), MPI_ERR_INFO_KEY);
    FAILS(MPI_Info_set(given, "key", overlong), MPI_ERR_INFO_VALUE);
    FAILS(MPI_Info_delete(given, "key"), MPI_ERR_INFO_NOKEY);
    FAILS(MPI_Info_get_nthkey(given, 99, folder), MPI_ERR_ARG);
    MPI_Finalize();
    MPI_Info_free(&early);
    MPI_Info_free(&given);
    keys_and_values();
}
