#include "handles.h"
#include "real.h"

#include <pthread.h>
#include <stdlib.h>

typedef struct loan {
    const void *handle;
    workspace lent;
    pthread_t lender;
} loan;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static loan *loans;
static size_t loan_count, capacity;

static loan *find_loan(const void *handle)
{
    for (size_t i = 0; i < loan_count; i++)
        if (loans[i].handle == handle)
            return &loans[i];
    return NULL;
}

/* Threads may share a handle, and then their launches interleave on its stream: one would pack over the
 * operands that another is about to multiply. So only one of them gets the memory. */
workspace workspace_of(const void *handle)
{
    pthread_mutex_lock(&lock);
    const loan *found = find_loan(handle);
    const workspace lent =
        found && pthread_equal(found->lender, pthread_self()) ? found->lent : (workspace){0};
    pthread_mutex_unlock(&lock);
    return lent;
}

static void end_loan(const void *handle)
{
    pthread_mutex_lock(&lock);
    loan *found = find_loan(handle);
    if (found)
        *found = loans[--loan_count];
    pthread_mutex_unlock(&lock);
}

/* Without the memory to note it, the handle just uses the pool. */
static void start_loan(const void *handle, workspace lent)
{
    pthread_mutex_lock(&lock);
    loan *found = find_loan(handle);
    loan *grown =
        !found && loan_count == capacity ? reallocarray(loans, 2 * capacity + 1, sizeof *loans) : NULL;
    if (grown) {
        loans = grown;
        capacity = 2 * capacity + 1;
    }
    if (found || loan_count < capacity)
        *(found ? found : &loans[loan_count++]) = (loan){handle, lent, pthread_self()};
    pthread_mutex_unlock(&lock);
}

static blas_status set_workspace(const real_blas *real, void *handle, void *memory, size_t bytes)
{
    const blas_status status = real->cublasSetWorkspace_v2(handle, memory, bytes);
    if (status == BLAS_OK)
        start_loan(handle, (workspace){memory, bytes});
    return status;
}

EXPORT(libcublas, cublasSetWorkspace_v2, (void *handle, void *memory, size_t bytes),
       set_workspace(real, handle, memory, bytes))

/* Setting the stream, even to the same one, takes the workspace away. */
EXPORT(libcublas, cublasSetStream_v2, (void *handle, void *stream),
       (end_loan(handle), real->cublasSetStream_v2(handle, stream)))

EXPORT(libcublas, cublasDestroy_v2, (void *handle), (end_loan(handle), real->cublasDestroy_v2(handle)))
