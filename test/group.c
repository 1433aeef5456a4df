// Group operations, against lists of the world's ranks.
// ranks: 1 6
#include "support/check.h"

typedef struct {
    int count, ranks[64];
} list;

static MPI_Group world;

static int position(const list *l, int member) {
    for (int i = 0; i < l->count; i++)
        if (l->ranks[i] == member) return i;
    return MPI_UNDEFINED;
}

/* `start`, then those of `from` that are in `other`, or those that are not. */
static list filtered(list start, const list *from, const list *other, int inside) {
    for (int i = 0; i < from->count; i++)
        if ((position(other, from->ranks[i]) != MPI_UNDEFINED) == inside) start.ranks[start.count++] = from->ranks[i];
    return start;
}

static list random_list(void) {
    list l = {0};
    for (int tries = below(2 * size + 1); tries > 0; tries--) {
        int member = below(size);
        if (position(&l, member) == MPI_UNDEFINED) l.ranks[l.count++] = member;
    }
    return l;
}

static void expect(MPI_Group *group, list wanted) {
    int count, own;
    MPI_Group_size(*group, &count);
    MPI_Group_rank(*group, &own);
    EQUAL(count, wanted.count);
    EQUAL(own, position(&wanted, rank));
    for (int member = 0, there; member < size; member++) {
        MPI_Group_translate_ranks(world, 1, &member, *group, &there);
        EQUAL(there, position(&wanted, member));
    }
    CHECK(count > 0 || *group == MPI_GROUP_EMPTY);
    MPI_Group_free(group);
    CHECK(*group == MPI_GROUP_NULL);
}

int main(void) {
    start();
    MPI_Comm_group(WORLD, &world);
    list none = {0}, all = {0};
    for (; all.count < size; all.count++) all.ranks[all.count] = all.count;
    MPI_Group first, second, made;
    for (int round = 0, likeness; round < 500; round++) {
        CASE("round %d", round);
        list a = random_list(), b = random_list(), both = filtered(none, &a, &b, 1), stepped = {0};
        MPI_Group_incl(world, a.count, a.ranks, &first);
        MPI_Group_incl(world, b.count, b.ranks, &second);
        MPI_Group_union(first, second, &made);
        expect(&made, filtered(a, &b, &a, 0));
        MPI_Group_intersection(first, second, &made);
        expect(&made, both);
        MPI_Group_difference(first, second, &made);
        expect(&made, filtered(none, &a, &b, 0));
        MPI_Group_excl(world, a.count, a.ranks, &made);
        expect(&made, filtered(none, &all, &a, 0));
        MPI_Group_compare(first, second, &likeness);
        int similar = a.count == b.count && both.count == a.count;
        EQUAL(likeness, !similar ? MPI_UNEQUAL : memcmp(&a, &b, sizeof a) ? MPI_SIMILAR : MPI_IDENT);
        expect(&first, a);
        expect(&second, b);

        int from = below(size), to = below(size), step = (1 + below(3)) * (to < from ? -1 : 1);
        for (int at = from; step > 0 ? at <= to : at >= to; at += step) stepped.ranks[stepped.count++] = at;
        MPI_Group_range_incl(world, 1, (int[][3]){{from, to, step}}, &made);
        expect(&made, stepped);
        MPI_Group_range_excl(world, 1, (int[][3]){{from, to, step}}, &made);
        expect(&made, filtered(none, &all, &stepped, 0));
    }
    int nobody = MPI_PROC_NULL, translated;
    MPI_Group_translate_ranks(world, 1, &nobody, world, &translated);
    EQUAL(translated, MPI_PROC_NULL);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    FAILS(MPI_Group_incl(world, 1, &size, &made), MPI_ERR_RANK);
    FAILS(MPI_Group_range_incl(world, 1, (int[][3]){{0, 0, 0}}, &made), MPI_ERR_ARG);
    FAILS(MPI_Group_size(MPI_GROUP_NULL, &translated), MPI_ERR_GROUP);
    MPI_Group_free(&world);
    MPI_Finalize();
}
