/* The wait, test and get-status families, errors inside them, cancelling, and generalized requests. */
// ranks: 1 2
#include "support/check.h"

static int next, before;


enum { WAIT, TEST, LOOK, MANNERS };

/* Request 1 is null, 2 is an inactive persistent one, and the message for `truncated` is too long. */
static void post(MPI_Request requests[5], int values[5], int truncated) {
    requests[1] = MPI_REQUEST_NULL;
    MPI_Irecv(&values[0], 1, MPI_INT, before, 0, WORLD, &requests[0]);
    MPI_Recv_init(&values[2], 1, MPI_INT, before, 2, WORLD, &requests[2]);
    MPI_Recv_init(&values[3], 1, MPI_INT, before, 3, WORLD, &requests[3]);
    MPI_Start(&requests[3]);
    MPI_Irecv(&values[4], 1, MPI_INT, before, 4, WORLD, &requests[4]);
    int flag, index, count;
    MPI_Testall(5, requests, &flag, MPI_STATUSES_IGNORE);
    CHECK(!flag);
    MPI_Testany(5, requests, &index, &flag, MPI_STATUS_IGNORE);
    CHECK(!flag && index == MPI_UNDEFINED);
    MPI_Testsome(5, requests, &count, &index, MPI_STATUSES_IGNORE);
    EQUAL(count, 0);
    MPI_Barrier(WORLD);
    for (int tag = 4; tag >= 0; tag -= tag == 3 ? 3 : 1) MPI_Send((int[]){tag, -1}, 1 + (tag == truncated), MPI_INT, next, tag, WORLD);
}

static void clean_up(MPI_Request requests[5], const int values[5], int manner, int truncated) {
    if (manner == LOOK) CHECK(requests[0] != MPI_REQUEST_NULL);
    for (int i = 0; i < 5 && manner == LOOK; i++) MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    CHECK(requests[0] == MPI_REQUEST_NULL && requests[4] == MPI_REQUEST_NULL);
    CHECK(values[0] == 0 && (values[3] == 3 || truncated == 3) && values[4] == 4);
    MPI_Request_free(&requests[2]), MPI_Request_free(&requests[3]);
    MPI_Barrier(WORLD);
}

static void all(int manner, int truncated) {
    MPI_Request requests[5];
    MPI_Status statuses[5] = {[0].MPI_ERROR = -1};
    int values[5], flag = manner == WAIT, code = 0;
    post(requests, values, truncated);
    if (manner == WAIT) code = MPI_Waitall(5, requests, statuses);
    while (!flag && !code) code = manner == TEST ? MPI_Testall(5, requests, &flag, statuses) : MPI_Request_get_status_all(5, requests, &flag, statuses);
    FAILS(code, truncated < 0 ? MPI_SUCCESS : MPI_ERR_IN_STATUS);
    EQUAL(statuses[0].MPI_ERROR, MPI_SUCCESS);
    if (truncated >= 0) FAILS(statuses[truncated].MPI_ERROR, MPI_ERR_TRUNCATE);
    for (int i = 0; i < 5; i++) EQUAL(statuses[i].MPI_TAG, i == 1 || i == 2 ? MPI_ANY_TAG : i);
    clean_up(requests, values, manner, truncated);
}

static void any_or_some(int manner, int some, int truncated) {
    MPI_Request requests[5], shown[5];
    MPI_Status statuses[5];
    int values[5], indices[5], seen = 0;
    post(requests, values, truncated);
    memcpy(shown, requests, sizeof shown);
    for (int count = 0; count != MPI_UNDEFINED;) {
        int flag = 1, code;
        if (some && manner == WAIT) code = MPI_Waitsome(5, requests, &count, indices, statuses);
        else if (some && manner == TEST) code = MPI_Testsome(5, requests, &count, indices, statuses);
        else if (some) code = MPI_Request_get_status_some(5, shown, &count, indices, statuses);
        else if (manner == WAIT) code = MPI_Waitany(5, requests, indices, statuses);
        else if (manner == TEST) code = MPI_Testany(5, requests, indices, &flag, statuses);
        else code = MPI_Request_get_status_any(5, shown, indices, &flag, statuses);
        if (!some) count = !flag ? 0 : indices[0] == MPI_UNDEFINED ? MPI_UNDEFINED : 1;
        int wanted = MPI_SUCCESS;
        for (int i = 0; i < count; i++) {
            EQUAL(statuses[i].MPI_TAG, indices[i]);
            seen += 1 << indices[i], shown[indices[i]] = MPI_REQUEST_NULL;
            if (indices[i] == truncated) wanted = some ? MPI_ERR_IN_STATUS : MPI_ERR_TRUNCATE;
            if (indices[i] == truncated && some) FAILS(statuses[i].MPI_ERROR, MPI_ERR_TRUNCATE);
        }
        FAILS(code, wanted);
    }
    EQUAL(seen, 1 + 8 + 16);
    clean_up(requests, values, manner, truncated);
}

/* In a long array each request is found once, wherever the last search stopped. */
static void long_array(void) {
    enum { MANY = 300 };
    MPI_Request requests[MANY];
    int values[MANY], index;
    for (int i = 0; i < MANY; i++) MPI_Irecv(&values[i], 1, MPI_INT, 0, i, MPI_COMM_SELF, &requests[i]);
    for (int i = 0, tag = 0; i < MANY; i++, tag = (tag + 77) % MANY) {
        MPI_Send(&i, 1, MPI_INT, 0, tag, MPI_COMM_SELF);
        MPI_Waitany(MANY, requests, &index, MPI_STATUS_IGNORE);
        CHECK(index == tag && values[tag] == i);
    }
    MPI_Waitany(MANY, requests, &index, MPI_STATUS_IGNORE);
    EQUAL(index, MPI_UNDEFINED);
}

/* At each size, nothing is written past the buffer, and a persistent request works again after its error. */
static void truncation(void) {
    static char out[400000], in[400000];
    for (int length = 10; length <= 400000; length *= 8) {
        MPI_Request receive, send;
        MPI_Recv_init(memset(in, 0, sizeof in), length / 2, MPI_CHAR, before, 0, WORLD, &receive);
        for (int fits = 0; fits < 2; fits++) {
            MPI_Start(&receive);
            MPI_Isend(memset(out, 1 + fits, length), length >> fits, MPI_CHAR, next, 0, WORLD, &send);
            FAILS(MPI_Wait(&receive, MPI_STATUS_IGNORE), fits ? MPI_SUCCESS : MPI_ERR_TRUNCATE);
            EQUAL(MPI_Wait(&send, MPI_STATUS_IGNORE), MPI_SUCCESS);
            CHECK(in[length / 2] == 0 && (!fits || in[length / 2 - 1] == 2));
        }
        MPI_Request_free(&receive);
    }
}

static int was_cancelled(MPI_Request *request) {
    MPI_Status status;
    int flag = 0;
    MPI_Cancel(request);
    while (!flag) MPI_Request_get_status(*request, &flag, MPI_STATUS_IGNORE);
    MPI_Test(request, &flag, &status);
    CHECK(flag);
    MPI_Test_cancelled(&status, &flag);
    return flag;
}

static void cancelling(void) {
    static int values[100000];
    MPI_Request request;
    MPI_Irecv(values, 1, MPI_INT, MPI_ANY_SOURCE, 8, WORLD, &request);
    CHECK(was_cancelled(&request));
#ifdef OXMPI
    for (int count = 1, found; count <= LENGTH(values); count *= LENGTH(values)) {
        MPI_Issend(values, count, MPI_INT, next, 8, WORLD, &request);
        CHECK(was_cancelled(&request));
        MPI_Barrier(WORLD);
        MPI_Iprobe(before, 8, WORLD, &found, MPI_STATUS_IGNORE);
        CHECK(!found);
        MPI_Barrier(WORLD);
        if (count > 1) break;
    }
#endif
    MPI_Barrier(WORLD);
    MPI_Irecv(values, 1, MPI_INT, before, 8, WORLD, &request);
    MPI_Ssend(&(int){77}, 1, MPI_INT, next, 8, WORLD);
    MPI_Sendrecv(NULL, 0, MPI_INT, next, 9, NULL, 0, MPI_INT, before, 9, WORLD, MPI_STATUS_IGNORE);
    CHECK(!was_cancelled(&request) && values[0] == 77);
}

static int query(void *calls, MPI_Status *status) {
    strcat(calls, "q");
    status->MPI_TAG = 5;
    return MPI_Status_set_elements(status, MPI_INT, 3);
}
static int release(void *calls) { return strcat(calls, "f"), MPI_SUCCESS; }
static int cancel(void *calls, int complete) { return strcat(calls, complete ? "C" : "c"), MPI_SUCCESS; }

static void generalized(void) {
    char calls[16] = "";
    MPI_Request request, copy;
    MPI_Status status;
    int flag;
    MPI_Grequest_start(query, release, cancel, calls, &request);
    MPI_Test(&request, &flag, &status);
    CHECK(!flag);
    MPI_Cancel(&request), MPI_Grequest_complete(request), MPI_Cancel(&request), MPI_Wait(&request, &status);
    MPI_Get_count(&status, MPI_INT, &flag);
    CHECK(!strcmp(calls, "cCqf") && status.MPI_TAG == 5 && flag == 3);

    MPI_Grequest_start(query, release, cancel, strcpy(calls, ""), &request);
    copy = request;
    MPI_Request_free(&request);
    MPI_Grequest_complete(copy);
    CHECK(!strcmp(calls, "f"));
}

int main(void) {
    static int out[100000] = {[99999] = 5}, in[100000];
    start();
    next = (rank + 1) % size, before = (rank + size - 1) % size;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    for (int manner = 0; manner < MANNERS; manner++) {
        for (int truncated = -1; truncated <= 3; truncated += 4) {
            CASE("manner %d, truncated %d", manner, truncated);
            all(manner, truncated), any_or_some(manner, 0, truncated), any_or_some(manner, 1, truncated);
        }
    }
    long_array(), truncation(), cancelling(), generalized();

    /* Operations whose requests are freed still finish, by MPI_Finalize at the latest. */
    MPI_Request request;
    MPI_Irecv(in, LENGTH(in), MPI_INT, before, 0, WORLD, &request), MPI_Request_free(&request);
    MPI_Isend(out, LENGTH(out), MPI_INT, next, 0, WORLD, &request), MPI_Request_free(&request);
    MPI_Finalize();
    EQUAL(in[99999], 5);
}
