/* OSPRay's side of `scripts/bench raycaster`: its CPU ray caster on our orbit, unlit, with one
 * sample a voxel. It prints the mean frame's milliseconds, and leaves frame 1 in ospray.rgba.
 *
 * ospray FILE BYTES_PER_VOXEL X Y Z MOST PIXELS ZOOM FRAMES, where transfer.txt has a line of red,
 * green, blue and opacity for each of ENTRIES evenly spaced values from 0 to MOST. */
#include <math.h>
#include <ospray/ospray_util.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { ENTRIES = 101, WARM_UPS = 2 };

static double now_ms(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return 1e3 * (double)time.tv_sec + 1e-6 * (double)time.tv_nsec;
}

static void require(int holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "ospray: %s\n", what);
        exit(1);
    }
}

static void *committed(void *object) {
    ospCommit(object);
    return object;
}

/* Our opacities are for a hundredth of the `longest` side, and OSPRay's are densities. */
static OSPTransferFunction read_transfer(float most, int longest) {
    static float colours[ENTRIES][3], densities[ENTRIES];
    FILE *file = fopen("transfer.txt", "r");
    for (int at = 0; at < ENTRIES; at++) {
        float *colour = colours[at], opacity;
        require(file && fscanf(file, "%f %f %f %f", colour, colour + 1, colour + 2, &opacity) == 4, "transfer.txt");
        densities[at] = -logf(1 - opacity) * 100 / (float)longest;
    }
    fclose(file);
    OSPTransferFunction transfer = ospNewTransferFunction("piecewiseLinear");
    ospSetObject(transfer, "color", committed(ospNewSharedData1D(colours, OSP_VEC3F, ENTRIES)));
    ospSetObject(transfer, "opacity", committed(ospNewSharedData1D(densities, OSP_FLOAT, ENTRIES)));
    ospSetBox1f(transfer, "value", 0, most);
    return committed(transfer);
}

static OSPWorld read_world(const char *name, int bytes, int x, int y, int z, float most) {
    size_t length = (size_t)bytes * (size_t)x * (size_t)y * (size_t)z;
    FILE *file = fopen(name, "rb");
    void *voxels = malloc(length);
    require(file && voxels && fread(voxels, length, 1, file), name);
    fclose(file);
    OSPVolume volume = ospNewVolume("structuredRegular");
    OSPDataType type = bytes == 1 ? OSP_UCHAR : OSP_USHORT;
    ospSetObject(volume, "data", committed(ospNewSharedData3D(voxels, type, x, y, z)));
    ospSetVec3f(volume, "gridOrigin", 0.5f - x / 2.0f, 0.5f - y / 2.0f, 0.5f - z / 2.0f);
    OSPVolumetricModel model = ospNewVolumetricModel(committed(volume));
    ospSetObject(model, "transferFunction", read_transfer(most, (int)fmax(x, fmax(y, z))));
    OSPGroup group = ospNewGroup();
    ospSetObjectAsData(group, "volume", OSP_VOLUMETRIC_MODEL, committed(model));
    OSPWorld world = ospNewWorld();
    ospSetObjectAsData(world, "instance", OSP_INSTANCE, committed(ospNewInstance(committed(group))));
    return committed(world);
}

int main(int argc, const char **argv) {
    require(argc == 10, "usage: ospray FILE BYTES_PER_VOXEL X Y Z MOST PIXELS ZOOM FRAMES");
    require(ospInit(NULL, NULL) == OSP_NO_ERROR, "it does not start");
    int x = atoi(argv[3]), y = atoi(argv[4]), z = atoi(argv[5]), pixels = atoi(argv[7]), frames = atoi(argv[9]);
    OSPWorld world = read_world(argv[1], atoi(argv[2]), x, y, z, (float)atof(argv[6]));
    OSPRenderer renderer = ospNewRenderer("scivis");
    ospSetFloat(renderer, "volumeSamplingRate", 1);
    ospSetFloat(renderer, "minContribution", 0.5f / 255);
    ospCommit(renderer);
    OSPFrameBuffer picture = ospNewFrameBuffer(pixels, pixels, OSP_FB_RGBA8, OSP_FB_COLOR);
    OSPCamera camera = ospNewCamera("perspective");
    float distance = (float)(hypot(hypot(x, y), z) / atof(argv[8]));
    double total_ms = 0;
    for (int frame = -WARM_UPS; frame < frames; frame++) {
        float angle = (float)(4 * M_PI * frame / frames);
        ospSetVec3f(camera, "position", distance * sinf(angle), 0, distance * cosf(angle));
        ospSetVec3f(camera, "direction", -sinf(angle), 0, -cosf(angle));
        ospSetVec3f(camera, "up", 0, 1, 0);
        ospSetFloat(camera, "fovy", 60);
        double start = now_ms();
        ospRenderFrameBlocking(picture, renderer, committed(camera), world);
        const void *drawn = ospMapFrameBuffer(picture, OSP_FB_COLOR);
        if (frame >= 0) total_ms += now_ms() - start;
        if (frame == 1) {
            FILE *file = fopen("ospray.rgba", "wb");
            require(file && fwrite(drawn, 4 * (size_t)pixels, (size_t)pixels, file) && !fclose(file), "ospray.rgba");
        }
        ospUnmapFrameBuffer(drawn, picture);
    }
    printf("%f\n", total_ms / frames);
    return 0;
}
