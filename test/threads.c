/* Several threads in MPI at once: messages, matched probes, collectives, new objects, and waking each other. */
// ranks: 1 2 3
#include "support/layouts.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum { THREADS = 4, ROUNDS = 150 };
static MPI_Comm comms[THREADS];
static atomic_long shared_total;

static void *work(void *argument) {
    int id = (MPI_Comm *)argument - comms, next = (rank + 1) % size, before = (rank + size - 1) % size;
    seed = 1000000 * id;
    for (int round = 0; round < ROUNDS; round++) {
        long words = 2 * below(round % 10 ? 20 : 30000);
        array out = new_array(below(LAYOUTS), words), in = new_array(below(LAYOUTS), words);
        fill(&out, 0, words, id + round + rank);
        MPI_Sendrecv(out.origin, elements(&out, words), out.type, next, id, in.origin, elements(&in, words), in.type, before, id,
                     WORLD, MPI_STATUS_IGNORE);
        expect(&in, 0, words, id + round + before);
        free_array(&out), free_array(&in);

        /* All threads share this tag, and each message is taken by exactly one. */
        MPI_Message message;
        int value = round;
        MPI_Send(&value, 1, MPI_INT, next, THREADS, WORLD);
        MPI_Mprobe(before, THREADS, WORLD, &message, MPI_STATUS_IGNORE);
        MPI_Mrecv(&value, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
        shared_total += value;

        MPI_Comm fresh;
        MPI_Comm_split(comms[id], 0, -rank, &fresh);
        MPI_Allreduce(&(int){id + round}, &value, 1, MPI_INT, MPI_SUM, round % 2 ? fresh : comms[id]);
        EQUAL(value, (id + round) * size);
        MPI_Comm_free(&fresh);
    }
    return NULL;
}

/* By then the main thread has gone to sleep. */
static void *wake_later(void *request) {
    usleep(20000);
    MPI_Ssend(NULL, 0, MPI_INT, 0, 0, MPI_COMM_SELF);
    usleep(20000);
    MPI_Grequest_complete(*(MPI_Request *)request);
    return NULL;
}

static int query(void *state, MPI_Status *status) { return (void)state, MPI_Status_set_cancelled(status, 0); }
static int release(void *state) { return (void)state, MPI_SUCCESS; }
static int cancel(void *state, int complete) { return (void)state, (void)complete, MPI_SUCCESS; }

int main(void) {
    int provided;
    pthread_t threads[THREADS];
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    learn_place();
    EQUAL(provided, MPI_THREAD_MULTIPLE);

    MPI_Request request, copy;
    MPI_Grequest_start(query, release, cancel, NULL, &request);
    copy = request;
    pthread_create(&threads[0], NULL, wake_later, &copy);
    MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    pthread_join(threads[0], NULL);

    for (int i = 0; i < THREADS; i++) MPI_Comm_dup(WORLD, &comms[i]);
    for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, work, &comms[i]);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL), MPI_Comm_free(&comms[i]);
    EQUAL(shared_total, THREADS * ROUNDS * (ROUNDS - 1) / 2);
    return MPI_Finalize();
}
