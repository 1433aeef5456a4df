/* Spawning, ports, names and joining. The program spawns itself, with its part as its first argument. */
// ranks: 1 3
#include <sys/socket.h>
#include <netinet/in.h>
#include <unistd.h>

#include "support/check.h"

static char *self;

static int remote_size(MPI_Comm comm) {
    int count;
    MPI_Comm_remote_size(comm, &count);
    return count;
}

/* Every pair talks, in short and long messages, on the merged communicator and on children of it. */
static void exercise(MPI_Comm inter, int high) {
    enum { LONG = 100000 };
    MPI_Comm merged, halves, bridge;
    int me, all, half;
    MPI_Intercomm_merge(inter, high, &merged);
    MPI_Comm_rank(merged, &me), MPI_Comm_size(merged, &all);
    int *out = malloc(all * LONG * sizeof *out), *in = malloc(all * LONG * sizeof *in);
    for (int each = 1; each <= LONG; each *= LONG) {
        for (int i = 0; i < all * each; i++) out[i] = 1000 * i + me;
        MPI_Alltoall(out, each, MPI_INT, in, each, MPI_INT, merged);
        for (int i = 0; i < all * each; i++) EQUAL(in[i], 1000 * (me * each + i % each) + i / each);
    }
    MPI_Comm_split(merged, me % 2, 0, &halves);
    MPI_Intercomm_create(halves, 0, merged, 1 - me % 2, 5, &bridge);
    MPI_Allreduce(&(int){1}, &half, 1, MPI_INT, MPI_SUM, bridge);
    EQUAL(half, (all + me % 2) / 2);
    MPI_Comm_free(&bridge), MPI_Comm_free(&halves), MPI_Comm_free(&merged);
    free(out), free(in);
}

static void spawning(void) {
    MPI_Comm children;
    int codes[3] = {-1, -1, -1};
    char *arguments[] = {"child", "two words", "", NULL};
    MPI_Comm_spawn(self, arguments, 2, MPI_INFO_NULL, size - 1, WORLD, &children, codes);
    CHECK(codes[0] == MPI_SUCCESS && codes[1] == MPI_SUCCESS && codes[2] == -1);
    EQUAL(remote_size(children), 2);
    exercise(children, 0);
    MPI_Comm_disconnect(&children);

    char *commands[] = {self, self}, *first[] = {"program", "0", NULL}, *second[] = {"program", "1", NULL};
    MPI_Comm_spawn_multiple(2, commands, (char **[]){first, second}, (int[]){1, 2},
                            (MPI_Info[]){MPI_INFO_NULL, MPI_INFO_NULL}, 0, WORLD, &children, MPI_ERRCODES_IGNORE);
    EQUAL(remote_size(children), 3);
    exercise(children, 0);
    MPI_Comm_free(&children);

    FAILS(MPI_Comm_spawn("./absent", MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, WORLD, &children, codes), MPI_ERR_SPAWN);
    CHECK(children == MPI_COMM_NULL && class_of(codes[0]) == MPI_ERR_SPAWN);
}

static void be_spawned(MPI_Comm parent, int count, char **words) {
    MPI_Comm again;
    MPI_Comm_get_parent(&again);
    CHECK(again == parent);
    exercise(parent, 1);
    if (!strcmp(words[1], "child")) {
        CHECK(count == 4 && !strcmp(words[2], "two words") && !*words[3]);
        MPI_Comm_disconnect(&parent);
    } else {
        int *program, found;
        MPI_Comm_get_attr(WORLD, MPI_APPNUM, &program, &found);
        CHECK(found && *program == atoi(words[2]) && *program == (rank > 0));
        MPI_Comm_free(&parent);
    }
    MPI_Comm_get_parent(&again);
    CHECK(again == MPI_COMM_NULL);
}

/* Two jobs that have only a parent in common meet through a name. */
static void be_a_sibling(MPI_Comm parent, int serves) {
    char port[MPI_MAX_PORT_NAME] = "";
    MPI_Comm other;
    if (serves && rank == 0) MPI_Open_port(MPI_INFO_NULL, port), MPI_Publish_name("a service", MPI_INFO_NULL, port);
    MPI_Comm_disconnect(&parent);
    if (serves) {
        MPI_Comm_accept(port, MPI_INFO_NULL, 0, WORLD, &other);
        if (rank == 0) MPI_Unpublish_name("a service", MPI_INFO_NULL, port), MPI_Close_port(port);
    } else {
        if (rank == 1) MPI_Lookup_name("a service", MPI_INFO_NULL, port);
        MPI_Comm_connect(port, MPI_INFO_NULL, 1, WORLD, &other);
    }
    exercise(other, serves);
    MPI_Comm_disconnect(&other);
}

static void siblings(void) {
    for (int serves = 1; serves >= 0; serves--) {
        MPI_Comm children;
        char *arguments[] = {serves ? "server" : "client", NULL};
        MPI_Comm_spawn(self, arguments, 2, MPI_INFO_NULL, 0, WORLD, &children, MPI_ERRCODES_IGNORE);
        MPI_Comm_disconnect(&children);
    }
}

static void refusals(void) {
    char port[MPI_MAX_PORT_NAME];
    MPI_Comm other;
    MPI_Info brief;
    MPI_Info_create(&brief), MPI_Info_set(brief, "timeout", "0.05");
    FAILS(MPI_Comm_connect("no port", MPI_INFO_NULL, 0, WORLD, &other), MPI_ERR_PORT);
    FAILS(MPI_Lookup_name("no service", MPI_INFO_NULL, port), MPI_ERR_NAME);
    FAILS(MPI_Unpublish_name("no service", MPI_INFO_NULL, "no port"), MPI_ERR_SERVICE);
    if (rank == 0) MPI_Open_port(MPI_INFO_NULL, port);
    MPI_Bcast(port, sizeof port, MPI_CHAR, 0, WORLD);
    FAILS(MPI_Comm_connect(port, brief, size - 1, WORLD, &other), MPI_ERR_PORT);
    FAILS(MPI_Comm_accept(port, brief, 0, WORLD, &other), MPI_ERR_PORT);
    if (rank == 0) MPI_Close_port(port);
    MPI_Barrier(WORLD);
    FAILS(MPI_Comm_connect(port, MPI_INFO_NULL, size - 1, WORLD, &other), MPI_ERR_PORT);
    FAILS(MPI_Close_port(port), MPI_ERR_PORT);
    MPI_Info_free(&brief);
}

/* Between two ranks of this job that are on one host. */
static void joining(void) {
    MPI_Comm host, other;
    int seat, seats, end = socket(AF_INET, SOCK_STREAM, 0);
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Comm_rank(host, &seat), MPI_Comm_size(host, &seats);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t length = sizeof address;
    if (seat == 0) CHECK(!bind(end, (void *)&address, length) && !listen(end, 1) && !getsockname(end, (void *)&address, &length));
    MPI_Bcast(&address, sizeof address, MPI_BYTE, 0, host);
    if (seats > 1 && seat < 2) {
        if (seat == 0) end = accept(end, NULL, NULL);
        else CHECK(!connect(end, (void *)&address, length));
        MPI_Comm_join(end, &other);
        exercise(other, seat);
        MPI_Comm_disconnect(&other);
        char byte = 'a' + seat;
        CHECK(write(end, &byte, 1) == 1 && read(end, &byte, 1) == 1 && byte == 'b' - seat);
    }
    MPI_Comm_free(&host);
}

int main(int count, char **words) {
    MPI_Comm parent;
    self = words[0];
    start();
    MPI_Comm_get_parent(&parent);
    EQUAL(parent != MPI_COMM_NULL, count > 1);
    if (count == 1) {
        MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
        spawning(), siblings(), refusals(), joining();
    } else if (count == 2) {
        be_a_sibling(parent, !strcmp(words[1], "server"));
    } else {
        be_spawned(parent, count, words);
    }
    return MPI_Finalize();
}
