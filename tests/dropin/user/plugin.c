/* A module, such as one of Python's, that brings its own cuBLAS. Each call has the arguments 1, 2, 3 and so
 * on. */
#include "../mock/mock.h"

#define DECLARE(name, Size, PARAMETERS, ...) blas_status name(void *handle PARAMETERS(AS_PARAMETER, Size));
BLAS_GEMMS(DECLARE)

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define AS_NUMBERED(type, name) type name = (type)++number;

#define CALL(name, Size, PARAMETERS, ...)                                                                    \
    {                                                                                                        \
        intptr_t number = 0;                                                                                 \
        PARAMETERS(AS_NUMBERED, Size)                                                                        \
        lost += name(handle PARAMETERS(AS_ARGUMENT, Size)) != MOCK_STATUS;                                   \
    }

/* Returns how many did not give the mock's status. With no handle, none can be served. */
GMS_API int call_every_function(void) /* NOLINT(readability-function-*) */
{
    void *handle = NULL;
    int lost = 0;
    BLAS_GEMMS(CALL)
    return lost;
}
