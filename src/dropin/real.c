/* Python loads cuBLAS outside the global scope, and wheels rename it, so it is sought among loaded files. */
#include "real.h"
#include "descriptors.h"
#include "error.h"
#include "log.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <limits.h>
#include <link.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { VERSIONS = NEWEST_CUBLAS - OLDEST_CUBLAS + 1, KNOWN_CALLERS = 31 };

static bool is_cublas(const struct dl_phdr_info *file)
{
    return fnmatch("libcublas*", basename(file->dlpi_name), 0) == 0;
}

typedef struct file_search {
    int skip;
    char path[PATH_MAX];
} file_search;

static int name_file(struct dl_phdr_info *file, size_t size, void *user)
{
    (void)size;
    file_search *search = user;
    if (!is_cublas(file) || search->skip-- > 0)
        return false;
    snprintf(search->path, sizeof search->path, "%s", file->dlpi_name);
    return true;
}

/* The handle is never closed, so the library stays. */
static void *library_with(const char *function, const char *name, int major)
{
    char version[NAME_MAX];
    snprintf(version, sizeof version, "%s.so.%d", name, major);
    for (int skip = 0;; skip++) {
        file_search search = {.skip = skip};
        if (!dl_iterate_phdr(name_file, &search))
            break;
        void *library = dlopen(search.path, RTLD_LAZY | RTLD_NOLOAD);
        if (library && dlvsym(library, function, version))
            return library;
        if (library)
            dlclose(library);
    }
    gms_log(GMS_LOG_ERROR, "the program calls %s, but no loaded file named libcublas* holds it", version);
    return NULL;
}

#define FIND(name, ...) *(void **)&real->name = dlsym(library, #name);

static void *load_blas(int version)
{
    void *library = library_with("cublasSgemm_v2", "libcublas", version);
    real_blas *real = library ? calloc(1, sizeof *real) : NULL;
    if (real) {
        BLAS_GEMMS(FIND)
        BLAS_HANDLE_FUNCTIONS(FIND)
    }
    return real;
}

static void *load_lt(int version)
{
    void *library = library_with("cublasLtMatmul", "libcublasLt", version);
    real_lt *real = library ? calloc(1, sizeof *real) : NULL;
    if (real) {
        FIND(cublasLtMatmul, )
        LT_DESCRIPTOR_FUNCTIONS(FIND)
        learn_schemas(real);
    }
    return real;
}

/* It takes no lock of its own, because a caller may be a constructor, which holds the loader's. */
static void *load_once(_Atomic(void *) *place, void *(*load)(int version), int version)
{
    void *known = *place;
    if (known)
        return known;
    void *loaded = load(version);
    if (atomic_compare_exchange_strong(place, &known, loaded))
        return loaded;
    free(loaded);
    return known;
}

const real_blas *find_libcublas(int version)
{
    static _Atomic(void *) libraries[VERSIONS];
    return load_once(&libraries[version - OLDEST_CUBLAS], load_blas, version);
}

const real_lt *find_libcublasLt(int version)
{
    static _Atomic(void *) libraries[VERSIONS];
    return load_once(&libraries[version - OLDEST_CUBLAS], load_lt, version);
}

static int holds_address(struct dl_phdr_info *file, size_t size, void *address)
{
    (void)size;
    for (const ElfW(Phdr) *part = file->dlpi_phdr; part < file->dlpi_phdr + file->dlpi_phnum; part++)
        if (part->p_type == PT_LOAD && (uintptr_t)address - file->dlpi_addr - part->p_vaddr < part->p_memsz)
            return is_cublas(file);
    return false;
}

bool is_inside_cublas(const void *address)
{
    static _Atomic(const void *) outside[KNOWN_CALLERS];
    _Atomic(const void *) *place = &outside[(uintptr_t)address % KNOWN_CALLERS];
    if (*place == address)
        return false;
    if (dl_iterate_phdr(holds_address, (void *)address))
        return true;
    *place = address;
    return false;
}
