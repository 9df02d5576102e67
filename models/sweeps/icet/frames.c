/* Times real IceT, set up as ParaView sets it up for a volume, after stalls in place of rendering.
 *
 * frames FOLDER
 *
 * Each rank reads its points from FOLDER/rankN.txt, which sweep.py writes. Ranks with the same point
 * number composite together, beside the others. The first rank of a point prints a line for each
 * frame: the point, the milliseconds, the filled share of the image, the latest wake-up, and the
 * nanoseconds that a pixel of each of IceT's passes really took. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "as_paraview.h"

enum { MOST_RANKS = 64, MOST_FRAMES = 32, CORNERS = 8, IDLE = -1 };
/* A frame starts this long after the last rank is ready, so that all hear of it. */
static const double NOTICE_S = 0.012;
static const long NAP_NS = 300000;

typedef struct {
    double stall_ms;
    IceTInt order[MOST_RANKS];
    /* The rank fills the convex hull of these places in the image. */
    double corners[CORNERS][2];
    IceTInt viewport[4];
    uint32_t *pixels;
} Frame;

typedef struct {
    int number, width, height, frames;
    /* What a blended pixel is made to take. At 0, IceT runs at the machine's own speed. */
    double blend_ns;
    /* Pixels further than this from the image's middle are empty. */
    double radius;
    Frame frame[MOST_FRAMES];
} Point;

static void require(int holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "frames: %s\n", what);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void sleep_until(double seconds) {
    struct timespec time = {(time_t)seconds, (long)((seconds - floor(seconds)) * 1e9)};
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL);
}

/* Open MPI calls this as it waits, if mpi_yield_when_idle is set. A nap leaves others the cores. */
int sched_yield(void) {
    return nanosleep(&(struct timespec){0, NAP_NS}, NULL);
}

/* IceT's passes over pixels. Each is timed, and can be stretched to stand for a faster link. */

enum Pass { ENCODE, INTERLACE, SPLIT, BLEND, DECODE, PASSES };
/* What a pixel of each pass takes beside a blended one: about what the `memory` sweep prints. */
static const double SHARE_OF_BLEND[PASSES] = {0.55, 0.15, 0.15, 1.0, 1.15};
/* What decoding an empty pixel takes beside a filled one. */
static const double EMPTY_SHARE = 0.3;
static double stretched_blend_ns, pass_seconds[PASSES], pass_pixels[PASSES];

typedef struct { IceTVoid *internals; } Encoded;
IceTSizeType icetSparseImageGetCompressedBufferSize(Encoded image);
IceTSizeType icetSparseImageGetNumPixels(Encoded image);

static double filled_pixels(Encoded image) {
    return icetSparseImageGetCompressedBufferSize(image) / 4.0;
}

static void end_pass(enum Pass pass, double start, double pixels) {
    pass_seconds[pass] += now() - start;
    pass_pixels[pass] += pixels;
    if (stretched_blend_ns > 0) {
        sleep_until(start + 1e-9 * stretched_blend_ns * SHARE_OF_BLEND[pass] * pixels);
    }
}

#define REAL(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))

void icetGetCompressedTileImage(IceTInt tile, Encoded result) {
    double start = now();
    REAL(icetGetCompressedTileImage)(tile, result);
    end_pass(ENCODE, start, filled_pixels(result));
}

void icetSparseImageInterlace(Encoded image, IceTInt parts, IceTEnum scratch, Encoded result) {
    double start = now();
    REAL(icetSparseImageInterlace)(image, parts, scratch, result);
    end_pass(INTERLACE, start, filled_pixels(result));
}

void icetSparseImageSplit(Encoded image, IceTSizeType offset, IceTInt parts, IceTInt final_parts,
                          Encoded *results, IceTSizeType *offsets) {
    double start = now(), pixels = filled_pixels(image);
    REAL(icetSparseImageSplit)(image, offset, parts, final_parts, results, offsets);
    end_pass(SPLIT, start, pixels);
}

void icetCompressedCompressedComposite(Encoded front, Encoded back, Encoded result) {
    double start = now(), both = filled_pixels(front) + filled_pixels(back);
    REAL(icetCompressedCompressedComposite)(front, back, result);
    /* A pixel that only one side fills is copied. */
    double blended = both - filled_pixels(result), copied = filled_pixels(result) - blended;
    end_pass(BLEND, start, blended + SHARE_OF_BLEND[SPLIT] * copied);
}

void icetDecompressSubImageCorrectBackground(Encoded part, IceTSizeType offset, IceTImage image) {
    double start = now();
    REAL(icetDecompressSubImageCorrectBackground)(part, offset, image);
    double filled = filled_pixels(part), empty = icetSparseImageGetNumPixels(part) - filled;
    end_pass(DECODE, start, filled + EMPTY_SHARE * empty);
}

/* The images. */

/* The least and greatest x of the corners' hull in the row at `y`. */
static void hull_in_row(const Frame *frame, double y, double *left, double *right) {
    *left = INFINITY;
    *right = -INFINITY;
    for (int a = 0; a < CORNERS; a++) {
        for (int b = 0; b < CORNERS; b++) {
            const double *low = frame->corners[a], *high = frame->corners[b];
            if (low[1] <= y && y < high[1]) {
                double x = low[0] + (high[0] - low[0]) * (y - low[1]) / (high[1] - low[1]);
                *left = fmin(*left, x);
                *right = fmax(*right, x);
            }
        }
    }
}

static void paint(const Point *point, Frame *frame) {
    const uint32_t faint_grey = 0x40181818;
    int least_x = point->width, least_y = point->height, end_x = 0, end_y = 0;
    frame->pixels = calloc((size_t)point->width * (size_t)point->height, sizeof(uint32_t));
    require(frame->pixels != NULL, "out of memory");
    for (int y = 0; y < point->height; y++) {
        double left, right, middle = point->width / 2.0, rise = y + 0.5 - point->height / 2.0;
        double reach = sqrt(fmax(point->radius * point->radius - rise * rise, 0));
        hull_in_row(frame, y + 0.5, &left, &right);
        left = round(fmax(fmax(left, middle - reach), 0));
        right = round(fmin(fmin(right, middle + reach), point->width));
        if (left >= right) continue;
        for (int x = (int)left; x < right; x++) frame->pixels[y * point->width + x] = faint_grey;
        least_x = (int)fmin(least_x, left);
        least_y = (int)fmin(least_y, y);
        end_x = (int)fmax(end_x, right);
        end_y = y + 1;
    }
    if (end_y == 0) least_x = least_y = 0;
    frame->viewport[0] = least_x;
    frame->viewport[1] = least_y;
    frame->viewport[2] = end_x - least_x;
    frame->viewport[3] = end_y - least_y;
}

static void read_frames(FILE *file, int ranks, Point *point) {
    int has_sizes = fscanf(file, "%d %d %d %lf %lf", &point->width, &point->height, &point->frames,
                           &point->blend_ns, &point->radius) == 5;
    require(has_sizes && point->frames <= MOST_FRAMES && ranks <= MOST_RANKS, "a bad point");
    for (Frame *frame = point->frame; frame < point->frame + point->frames; frame++) {
        int read = fscanf(file, "%lf", &frame->stall_ms);
        for (int at = 0; at < ranks; at++) read += fscanf(file, "%d", &frame->order[at]);
        for (int at = 0; at < CORNERS; at++) {
            read += fscanf(file, "%lf %lf", &frame->corners[at][0], &frame->corners[at][1]);
        }
        require(read == 1 + ranks + 2 * CORNERS, "a bad frame");
        paint(point, frame);
    }
}

static double filled_share(IceTImage image) {
    const IceTUInt *pixels = icetImageGetColorcui(image);
    int count = icetImageGetNumPixels(image), filled = 0;
    for (int at = 0; at < count; at++) filled += pixels[at] != 0;
    return (double)filled / count;
}

/* The frames. */

static void time_frame(const Point *point, const Frame *frame, MPI_Comm group, int is_warm_up) {
    static const IceTFloat background[4] = {0};
    int rank;
    MPI_Comm_rank(group, &rank);
    icetCompositeOrder(frame->order);
    stretched_blend_ns = is_warm_up ? 0 : point->blend_ns;
    for (int pass = 0; pass < PASSES; pass++) pass_seconds[pass] = pass_pixels[pass] = 0;

    double start = now() + NOTICE_S;
    MPI_Bcast(&start, 1, MPI_DOUBLE, 0, group);
    double ready = start + (is_warm_up ? 0 : frame->stall_ms / 1e3);
    sleep_until(ready);
    double late = now() - ready;
    IceTImage image = icetCompositeImage(frame->pixels, NULL, frame->viewport, NULL, NULL, background);
    double own[2] = {now() - start, late}, longest[2];
    require(icetGetError() == ICET_NO_ERROR, "compositing failed");
    /* Nothing else may cross rank 0's link until it is done. */
    MPI_Bcast(&start, 1, MPI_DOUBLE, 0, group);
    MPI_Reduce(own, longest, 2, MPI_DOUBLE, MPI_MAX, 0, group);
    if (rank != 0 || is_warm_up) return;

    printf("%d %f %f %f", point->number, 1e3 * longest[0], filled_share(image), 1e3 * longest[1]);
    for (int pass = 0; pass < PASSES; pass++) {
        printf(" %f", 1e9 * pass_seconds[pass] / fmax(pass_pixels[pass], 1));
    }
    printf("\n");
    fflush(stdout);
}

static void time_point(const Point *point, MPI_Comm group) {
    IceTContext context = create_context(group, point->width, point->height);
    time_frame(point, point->frame, group, 1);
    for (int at = 0; at < point->frames; at++) {
        time_frame(point, point->frame + at, group, 0);
    }
    for (int at = 0; at < point->frames; at++) free(point->frame[at].pixels);
    icetDestroyContext(context);
}

/* Waits for all ranks, with long naps: others are still being timed. */
static void wait_for_all(void) {
    MPI_Request request;
    int done = 0;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    while (MPI_Test(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done) {
        sleep_until(now() + 0.004);
    }
}

/* Opens the connection to every other rank, which no frame should pay for. */
static void connect_all(int rank, int ranks) {
    for (int turn = 1; turn < ranks; turn++) {
        MPI_Sendrecv(NULL, 0, MPI_BYTE, (rank + turn) % ranks, 0, NULL, 0, MPI_BYTE,
                     (rank + ranks - turn) % ranks, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

int main(int argc, char **argv) {
    static Point point;
    int rank, ranks;
    char name[4096];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    require(argc == 2, "usage: frames FOLDER");
    snprintf(name, sizeof name, "%s/rank%d.txt", argv[1], rank);
    FILE *file = fopen(name, "r");
    require(file != NULL, name);
    connect_all(rank, ranks);

    while (fscanf(file, "%d", &point.number) == 1) {
        MPI_Comm group;
        int is_idle = point.number == IDLE;
        MPI_Comm_split(MPI_COMM_WORLD, is_idle ? MPI_UNDEFINED : point.number, rank, &group);
        if (!is_idle) {
            MPI_Comm_size(group, &ranks);
            read_frames(file, ranks, &point);
        }
        wait_for_all();
        if (!is_idle) {
            time_point(&point, group);
            MPI_Comm_free(&group);
        }
        wait_for_all();
    }
    MPI_Finalize();
    return 0;
}
