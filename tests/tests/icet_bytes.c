/* Prints each message of pixels that real IceT sends, when it is set up as ParaView sets it up.
 *
 * icet_bytes WIDTH HEIGHT FILLED_COLUMNS
 *
 * It composites on every count from 2 to the job's ranks. Rank 0 prints a line for each message: the
 * count, the round or `collect`, the sender, the receiver and the bytes. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../../models/sweeps/icet/as_paraview.h"

/* IceT tags the messages of radix-kr's first round so, and counts on from there. */
enum { FIRST_ROUND_TAG = 2200, MOST_RANKS = 64, LOG_BYTES = 1 << 16 };
static char log_text[LOG_BYTES];
static int rank, count;

static void note(const char *round, int receiver, int bytes) {
    size_t end = strlen(log_text);
    snprintf(log_text + end, LOG_BYTES - end, "%d %s %d %d %d\n", count, round, rank, receiver, bytes);
}

int MPI_Isend(const void *data, int bytes, MPI_Datatype type, int receiver, int tag, MPI_Comm group,
              MPI_Request *request) {
    char round[16];
    snprintf(round, sizeof round, "%d", tag - FIRST_ROUND_TAG);
    note(round, receiver, bytes);
    return PMPI_Isend(data, bytes, type, receiver, tag, group, request);
}

int MPI_Gatherv(const void *data, int bytes, MPI_Datatype type, void *all, const int *sizes,
                const int *offsets, MPI_Datatype all_type, int root, MPI_Comm group) {
    if (bytes > 0) note("collect", root, bytes);
    return PMPI_Gatherv(data, bytes, type, all, sizes, offsets, all_type, root, group);
}

static void composite(const uint32_t *pixels, int width, int height, MPI_Comm group) {
    static const IceTFloat background[4] = {0};
    IceTContext context = create_context(group, width, height);
    icetCompositeImage(pixels, NULL, NULL, NULL, NULL, background);
    if (icetGetError() != ICET_NO_ERROR) MPI_Abort(MPI_COMM_WORLD, 1);
    icetDestroyContext(context);
}

int main(int argc, char **argv) {
    static char logs[MOST_RANKS][LOG_BYTES];
    int ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (argc != 4 || ranks > MOST_RANKS) MPI_Abort(MPI_COMM_WORLD, 2);
    int width = atoi(argv[1]), height = atoi(argv[2]), filled = atoi(argv[3]);
    uint32_t *pixels = calloc((size_t)width * (size_t)height, sizeof *pixels);
    for (int at = 0; at < width * height; at++) pixels[at] = at % width < filled ? 0x40181818 : 0;

    for (count = 2; count <= ranks; count++) {
        MPI_Comm group;
        MPI_Comm_split(MPI_COMM_WORLD, rank < count ? 0 : MPI_UNDEFINED, rank, &group);
        if (rank < count) composite(pixels, width, height, group);
    }
    MPI_Gather(log_text, LOG_BYTES, MPI_CHAR, logs, LOG_BYTES, MPI_CHAR, 0, MPI_COMM_WORLD);
    for (int from = 0; rank == 0 && from < ranks; from++) fputs(logs[from], stdout);
    MPI_Finalize();
    return 0;
}
