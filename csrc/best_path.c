/* Viterbi's path through a table of matches, where each move has a cost. */
#include "kernel.h"

void KERNEL(best_path)(const double *matches, ptrdiff_t n_frames, ptrdiff_t n_places,
                       const double *costs, ptrdiff_t reach, double *totals, int64_t *path)
{
    memcpy(totals, matches, (size_t)n_places * sizeof(double));
    for (ptrdiff_t frame = 1; frame < n_frames; frame++) {
        const double *restrict before = totals + (frame - 1) * n_places;
        double *restrict now = totals + frame * n_places;
        memcpy(now, before, (size_t)n_places * sizeof(double));
        for (ptrdiff_t move = 1; move <= reach; move++) {
            for (ptrdiff_t i = move; i < n_places; i++) {
                double total = before[i - move] - costs[move - 1];
                now[i] = total > now[i] ? total : now[i];
            }
            for (ptrdiff_t i = move; i < n_places; i++) {
                double total = before[i] - costs[move - 1];
                now[i - move] = total > now[i - move] ? total : now[i - move];
            }
        }
        for (ptrdiff_t i = 0; i < n_places; i++)
            now[i] += matches[frame * n_places + i];
    }

    /* Going back, each move is found again, which spares the forward pass a table of them. */
    for (ptrdiff_t frame = n_frames - 1; frame >= 0; frame--) {
        const int is_last = frame == n_frames - 1;
        double highest = -HUGE_VAL;
        path[frame] = is_last ? 0 : path[frame + 1];
        for (ptrdiff_t i = 0; i < n_places; i++) {
            ptrdiff_t move = is_last ? 0 : i > path[frame + 1] ? i - path[frame + 1]
                                                               : path[frame + 1] - i;
            if (move > reach)
                continue;
            double total = totals[frame * n_places + i] - (move ? costs[move - 1] : 0);
            if (total > highest) {
                highest = total;
                path[frame] = i;
            }
        }
    }
}
