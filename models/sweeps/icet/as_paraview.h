/* IceT, set up as ParaView sets it up for a volume. */
#include <IceT.h>
#include <IceTMPI.h>

/* Makes the current context, in which `group` composites one image for its first rank. */
static IceTContext create_context(MPI_Comm group, int width, int height) {
    IceTCommunicator communicator = icetCreateMPICommunicator(group);
    IceTContext context = icetCreateContext(communicator);
    icetDestroyMPICommunicator(communicator);
    icetStrategy(ICET_STRATEGY_SEQUENTIAL);
    icetCompositeMode(ICET_COMPOSITE_MODE_BLEND);
    icetSetColorFormat(ICET_IMAGE_COLOR_RGBA_UBYTE);
    icetSetDepthFormat(ICET_IMAGE_DEPTH_NONE);
    icetEnable(ICET_ORDERED_COMPOSITE);
    icetResetTiles();
    icetAddTile(0, 0, width, height, 0);
    return context;
}
