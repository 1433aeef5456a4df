/* Messages do not overtake, however deep the queues are and whichever protocols carry them. */
// ranks: 1 2 4 9
#include "support/check.h"

enum { MESSAGES = 1500, TAGS = 40, LONGEST = 40000 };

static int tag_of(int sender, int number) { return mix(sender * MESSAGES + number) % TAGS; }

static int length_of(int sender, int number) {
    uint64_t choice = mix(~(uint64_t)(sender * MESSAGES + number));
    return 1 + choice / 64 % (choice % 64 == 0 ? LONGEST : choice % 8 == 1 ? 1500 : 8);
}

int main(void) {
    static int numbers[MESSAGES + LONGEST], in[LONGEST];
    static MPI_Request sends[MESSAGES];
    start();
    for (int i = 0; i < LENGTH(numbers); i++) numbers[i] = i;
    for (int i = 0; i < MESSAGES; i++) MPI_Isend(numbers + i, length_of(rank, i), MPI_INT, 0, tag_of(rank, i), WORLD, &sends[i]);

    char(*taken)[MESSAGES] = calloc(size, MESSAGES);
    for (int left = rank == 0 ? size * MESSAGES : 0; left > 0; left--) {
        int sender = below(size), number = below(MESSAGES), count;
        while (taken[sender][number]) sender = (sender + !(number = (number + 1) % MESSAGES)) % size;
        int tag = below(4) ? tag_of(sender, number) : MPI_ANY_TAG;
        MPI_Status status;
        MPI_Recv(in, LONGEST, MPI_INT, below(3) ? sender : MPI_ANY_SOURCE, tag, WORLD, &status);

        int oldest = 0, from = status.MPI_SOURCE;
        while (taken[from][oldest] || (tag != MPI_ANY_TAG && tag_of(from, oldest) != tag)) oldest++;
        taken[from][oldest] = 1;
        MPI_Get_count(&status, MPI_INT, &count);
        EQUAL(count, length_of(from, oldest));
        EQUAL(status.MPI_TAG, tag_of(from, oldest));
        for (int i = 0; i < count; i++) EQUAL(in[i], oldest + i);
    }
    MPI_Waitall(MESSAGES, sends, MPI_STATUSES_IGNORE);
    free(taken);
    return MPI_Finalize();
}
