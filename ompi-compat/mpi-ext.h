/* Open MPI's extensions. Their procedures are declared in mpi.h.
 * SPDX-License-Identifier: BSD-3-Clause
 */
#ifndef OMPI_MPI_EXT_H
#define OMPI_MPI_EXT_H

#include <mpi.h>

#define OMPI_HAVE_MPI_EXT 1
#define OMPI_HAVE_MPI_EXT_PCOLLREQ 1
#define OMPI_HAVE_MPI_EXT_CUDA 1
#define OMPI_HAVE_MPI_EXT_ROCM 1
#define OMPI_HAVE_MPI_EXT_SHORTFLOAT 1
#define MPIX_CUDA_AWARE_SUPPORT 0
#define MPIX_ROCM_AWARE_SUPPORT 0

#endif
