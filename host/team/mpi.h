/* All that warpfit asks of MPI. It lies in a module of its own, mpi/module.c, which is loaded only
 * in a process that is one of several. MPI ends the job if one of its calls fails. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define WF_MPI_MODULE "libwarpfit-mpi.so.1"

typedef enum wf_number { WF_FLOATS, WF_DOUBLES, WF_INT32S } wf_number;

typedef struct wf_place {
    uint32_t rank, size;
    uint32_t local_rank, local_size; /* Among the ranks of one machine. */
} wf_place;

typedef struct wf_mpi_world wf_mpi_world;

typedef struct wf_mpi {
    wf_mpi_world *(*open)(wf_place *place); /* NULL if MPI has ended, or memory ran out. */
    void (*close)(wf_mpi_world *world);
    void (*sum)(wf_mpi_world *world, void *numbers, size_t count, wf_number kind);
    void (*broadcast)(wf_mpi_world *world, void *bytes, size_t n_bytes, uint32_t from);

    /* Each rank has filled its own item, and gets the others. */
    void (*gather)(wf_mpi_world *world, void *items, size_t item_bytes);
} wf_mpi;

extern const wf_mpi wf_mpi_calls;
