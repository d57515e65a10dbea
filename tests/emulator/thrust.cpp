/* What the callers of Thrust need of the runtime; include/thrust has the rest. */
#include "emulator.hpp"

/* Every emulated call returns its own failure, so none is left to be cleared. */
cudaError_t cudaGetLastError()
{
    return cudaSuccess;
}
