#include "files.h"
#include "log.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FIRST_CAPACITY = 1 << 14, MAX_FILE_BYTES = 1 << 28 };

static gms_status fail_to(const char *action, const char *path)
{
    gms_fail(GMS_ERROR_FILE, "cannot %s %s: %s", action, path, strerror(errno));
    return GMS_ERROR_FILE;
}

static gms_status read_all(int file, const char *path, gms_text *text)
{
    for (size_t capacity = 0;;) {
        if (text->size == capacity) {
            capacity = capacity ? 2 * capacity : FIRST_CAPACITY;
            if (capacity > MAX_FILE_BYTES)
                return gms_fail(GMS_ERROR_FILE, "cannot read %s: it must be under %d bytes", path,
                                MAX_FILE_BYTES);
            char *grown = realloc(text->bytes, capacity + 1);
            if (!grown)
                return gms_out_of_host_memory();
            text->bytes = grown;
        }
        const ssize_t count = TEMP_FAILURE_RETRY(read(file, text->bytes + text->size, capacity - text->size));
        if (count < 0)
            return fail_to("read", path);
        text->size += (size_t)count;
        text->bytes[text->size] = '\0';
        if (count == 0)
            return GMS_OK;
    }
}

gms_status gms_read_file(const char *path, gms_text *text)
{
    *text = (gms_text){0};
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return fail_to("read", path);
    const gms_status status = read_all(file, path, text);
    close(file);
    return status;
}

/* A file that is open and locked, with its links resolved. */
typedef struct locked_file {
    int descriptor;
    struct stat facts;
    char path[PATH_MAX];
} locked_file;

/* `current` is false if the writer that we waited for has put another file at the path. */
static gms_status lock_open_file(const char *path, locked_file *file, bool *current)
{
    if (TEMP_FAILURE_RETRY(flock(file->descriptor, LOCK_EX)) != 0 ||
        fstat(file->descriptor, &file->facts) != 0)
        return fail_to("lock", path);
    if (!S_ISREG(file->facts.st_mode))
        return gms_fail(GMS_ERROR_FILE, "cannot write %s: it must be a regular file", path);
    struct stat now;
    if (!realpath(path, file->path) || stat(file->path, &now) != 0)
        return fail_to("find", path);
    *current = now.st_dev == file->facts.st_dev && now.st_ino == file->facts.st_ino;
    return GMS_OK;
}

static void unlock_file(const locked_file *file)
{
    flock(file->descriptor, LOCK_UN); /* closing is not enough if another thread has forked meanwhile */
    close(file->descriptor);
}

static gms_status lock_file(const char *path, locked_file *file)
{
    for (bool current = false; !current;) {
        file->descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
        if (file->descriptor < 0)
            return fail_to("write", path);
        const gms_status status = lock_open_file(path, file, &current);
        if (!current)
            unlock_file(file);
        GMS_TRY(status);
    }
    return GMS_OK;
}

/* Gives the draft the old file's permissions, and gets it onto the disk. */
static bool settle(FILE *draft, const struct stat *old)
{
    const int file = fileno(draft);
    if (fchown(file, old->st_uid, old->st_gid) != 0 && fchown(file, (uid_t)-1, old->st_gid) != 0)
        gms_log(GMS_LOG_INFO, "the rewritten file cannot keep its group: %s", strerror(errno));
    return fchmod(file, old->st_mode & ALLPERMS) == 0 && fflush(draft) == 0 && !ferror(draft) &&
           fsync(file) == 0;
}

static gms_status replace(const locked_file *file, const gms_text *old, gms_rewriter *rewrite,
                          const void *user)
{
    /* The lock covers this name too, so killed writers leave one draft at most, until the next write. */
    char draft_path[PATH_MAX + sizeof ".gemmsmith-draft"];
    snprintf(draft_path, sizeof draft_path, "%s.gemmsmith-draft", file->path);
    unlink(draft_path);
    FILE *draft = fopen(draft_path, "wxe");
    if (!draft)
        return fail_to("write", draft_path);
    gms_status status = rewrite(user, old, draft);
    if (status == GMS_OK && !settle(draft, &file->facts))
        status = fail_to("write", draft_path);
    fclose(draft);
    if (status == GMS_OK && rename(draft_path, file->path) != 0)
        status = fail_to("replace", file->path);
    if (status != GMS_OK)
        unlink(draft_path);
    return status;
}

gms_status gms_rewrite_file(const char *path, gms_rewriter *rewrite, const void *user)
{
    locked_file file;
    GMS_TRY(lock_file(path, &file));
    gms_text old = {0};
    gms_status status = read_all(file.descriptor, path, &old);
    if (status == GMS_OK)
        status = replace(&file, &old, rewrite, user);
    free(old.bytes);
    unlock_file(&file);
    return status;
}

static gms_status append_lines(const locked_file *file, gms_appender *append, const void *user)
{
    const off_t size = file->facts.st_size;
    char last = '\n';
    if (size > 0 && pread(file->descriptor, &last, 1, size - 1) != 1)
        return fail_to("read", file->path);
    FILE *out = fopen(file->path, "ae");
    if (!out)
        return fail_to("write", file->path);
    if (last != '\n')
        fputc('\n', out);
    append(user, size == 0, out);
    return fclose(out) == 0 ? GMS_OK : fail_to("write", file->path);
}

gms_status gms_append_to_file(const char *path, gms_appender *append, const void *user)
{
    locked_file file;
    GMS_TRY(lock_file(path, &file));
    const gms_status status = append_lines(&file, append, user);
    unlock_file(&file);
    return status;
}

gms_status gms_create_folders(const char *path)
{
    char folder[PATH_MAX];
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        snprintf(folder, sizeof folder, "%.*s/", (int)(slash - path), path);
        if (access(folder, F_OK) != 0 && mkdir(folder, 0777) != 0 && errno != EEXIST)
            return fail_to("create the folder", folder);
    }
    return GMS_OK;
}
