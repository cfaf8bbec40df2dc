/* The tuning file as text, and under concurrent and killed writers. No device takes part. */
#include "fixtures.h"
#include "support/random.h"
#include "tuning/tuning_file.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define HEADER "gemmsmith-tuning 1\n"
#define OPERANDS "A=f32:row:align16 B=f32:column:align16 D=f32:row:align16"
#define KEY(m) "gpu=G m=" #m " n=8 k=4 batch=1 " OPERANDS
#define FILE_NAME "tuning.txt"

TestSuite(tuning_file, .init = enter_scratch_folder);

static gms_tuning_entry found[256];
static int found_count;

static gms_status collect(void *user, const gms_tuning_entry *entry)
{
    (void)user;
    found[found_count++ % COUNT(found)] = *entry;
    return GMS_OK;
}

static int load(const char *path)
{
    found_count = 0;
    MUST(gms_read_tuning_file(path, collect, NULL));
    return found_count;
}

static gms_tuning_key key_of(gms_problem problem)
{
    const gms_task task = task_of(problem);
    return gms_tuning_key_of(&task, SM_COUNT);
}

static gms_tuning_entry entry_of(int64_t m, const char *variant)
{
    gms_tuning_entry entry = {.gpu = "G", .key = key_of(small_problem())};
    entry.key.m = m;
    snprintf(entry.variant, sizeof entry.variant, "%s", variant);
    return entry;
}

static gms_status save(const char *path, int64_t m, const char *variant)
{
    const gms_tuning_entry entry = entry_of(m, variant);
    return gms_merge_into_tuning_file(path, &entry, 1.5);
}

static gms_problem problem_with_every_field(void)
{
    gms_problem p = gms_product(gms_col_major(address(A_AT), GMS_F16, 6, 4, 6),
                                gms_pointer_array(gms_row_major(NULL, GMS_F16, 4, 8, 8), address(B_AT)),
                                gms_batched(gms_row_major(address(D_AT), GMS_F16, 6, 8, 8), 48));
    p.c = gms_batched(gms_row_major(address(C_AT), GMS_F32, 6, 8, 16), 96);
    p.c.col_stride = 2;
    p.beta = gms_real(1);
    p.batch = 3;
    p.math = GMS_MATH_FAST;
    p.invariant = GMS_INVARIANT_COLUMNS;
    p.max_sms = 100;
    return p;
}

Test(tuning_file, format_1_always_loads)
{
    const char *log = capture_log(GMS_LOG_WARN);
    cr_assert_eq(load(GEMMSMITH_SOURCE_DIR "/tests/runtime/tuning_v1.txt"), 3);
    cr_expect_str_empty(log);
    const gms_tuning_key plain = key_of(small_problem()), full = key_of(problem_with_every_field());
    cr_expect_arr_eq(&found[0].key, &plain, sizeof plain);
    cr_expect_arr_eq(&found[1].key, &full, sizeof full);
    cr_expect_str_eq(found[1].variant, "every_field:swap:split_k=4:band=8");

    char gpu[GMS_GPU_NAME_BYTES];
    gms_tuning_gpu_of(&(gms_device_info){.name = "NVIDIA H100 80GB HBM3"}, gpu);
    cr_expect_str_eq(found[0].gpu, gpu);

    const gms_tuning_entry written = found[1];
    MUST(gms_merge_into_tuning_file(FILE_NAME, &written, 0));
    cr_assert_eq(load(FILE_NAME), 1);
    cr_expect_arr_eq(&found[0], &written, sizeof written);
}

Test(tuning_file, saving_replaces_only_the_same_key)
{
    MUST(save(FILE_NAME, 6, "first"));
    cr_expect_str_eq(text_of(FILE_NAME), HEADER KEY(6) " variant=first us=1.50\n");
#define KEPT                                                                                                 \
    "# mine\r\n" HEADER "damaged\n\ngpu=Other m=6 n=8 k=4 batch=1 " OPERANDS                                 \
    " variant=x\n" KEY(6) " epilogue=gelu variant=y\n"
    write_text(FILE_NAME, KEPT KEY(6) " variant=old # why\r\n" KEY(7) " variant=last");
    MUST(save(FILE_NAME, 6, "new"));
    MUST(save(FILE_NAME, 9, "added"));
    cr_expect_str_eq(text_of(FILE_NAME), KEPT KEY(6) " variant=new us=1.50 # why\r\n" KEY(
                                             7) " variant=last\n" KEY(9) " variant=added us=1.50\n");
}

Test(tuning_file, reads_what_editors_and_people_write)
{
    static const char *const texts[] = {
        "\xEF\xBB\xBFgemmsmith-tuning 1\r\n" KEY(6) " variant=v:band=2\r\n",
        "# note\rgemmsmith-tuning 1\r" KEY(6) " variant=v:band=2\r",
        "\n  # note\n\tgemmsmith-tuning  1  # more\n \n  " KEY(6) "\t variant=v:band=2  #note\n\n",
        HEADER "variant = v:band=2 N = 8 M=6 K=4 Batch=1 math=Default gpu=G " OPERANDS,
        HEADER HEADER KEY(6) " variant=v:band=2 us=3\n"};
    const gms_tuning_entry expected = entry_of(6, "v:band=2");
    const char *log = capture_log(GMS_LOG_WARN);
    for (int i = 0; i < COUNT(texts); i++) {
        write_text(FILE_NAME, texts[i]);
        cr_assert_eq(load(FILE_NAME), 1, "text %d: %s", i, log);
        cr_expect_arr_eq(&found[0], &expected, sizeof expected);
        MUST(save(FILE_NAME, 6, "w"));
        cr_expect(load(FILE_NAME) == 1 && strcmp(found[0].variant, "w") == 0, "text %d", i);
    }
    cr_expect_str_empty(log);
}

Test(tuning_file, a_damaged_line_gets_a_warning)
{
    static const char *const cases[][2] = {
        {KEY(6), "variant is missing"},
        {KEY(6) " variant=", "variant is \"\""},
        {KEY(-6) " variant=v", "m is \"-6\"; it must be a whole number"},
        {KEY(99999999999999999999) " variant=v", "it must be a whole number"},
        {KEY(6) " m=6 variant=v", "\"m\" appears twice"},
        {KEY(6) " C=f33:row:align4 variant=v", "C is \"f33:row:align4\"; it must be TYPE:LAYOUT:alignN"},
        {KEY(6) " C=f32:row variant=v", "C is \"f32:row\""},
        {KEY(6) " math=quick variant=v", "math is \"quick\"; it must be default, strict, fast or tf32"},
        {KEY(6) " sparsity=2:4 variant=v", "\"sparsity\" is not a field that this version knows"},
        {"<<<<<<< HEAD", "\"<<<<<<<\" is not NAME=VALUE"}};
    for (int i = 0; i < COUNT(cases); i++) {
        char text[512];
        snprintf(text, sizeof text, HEADER "%s\n" KEY(7) " variant=v\n", cases[i][0]);
        write_text(FILE_NAME, text);
        const char *log = capture_log(GMS_LOG_WARN);
        cr_expect(load(FILE_NAME) == 1 && found[0].key.m == 7);
        cr_expect(strstr(log, FILE_NAME ":2: skipped") && strstr(log, cases[i][1]), "%s", log);
    }
}

Test(tuning_file, zero_bytes_and_long_lines_are_kept)
{
    write_text(FILE_NAME, HEADER KEY(6) " variant=v");
    cr_assert_eq(truncate(FILE_NAME, 100000), 0);
    MUST(save(FILE_NAME, 7, "v"));
    const char *log = capture_log(GMS_LOG_WARN);
    cr_expect(load(FILE_NAME) == 1 &&
              strstr(log, ":2: skipped this tuning entry: it is too long, or not text"));
    cr_expect_str_eq(text_of(FILE_NAME) + 100000, "\n" KEY(7) " variant=v us=1.50\n");
}

Test(tuning_file, newer_and_foreign_files_are_left_alone)
{
    static const char *const cases[][2] = {
        {"gemmsmith-tuning 2\n" KEY(6) " variant=v\n", "has tuning format 2, from a newer Gemmsmith"},
        {HEADER KEY(6) " variant=v\ngemmsmith-tuning 10\n", "has tuning format 10"},
        {"m,n,k\n1,2,3\n", FILE_NAME ":1: not a tuning file"}};
    for (int i = 0; i < COUNT(cases); i++) {
        write_text(FILE_NAME, cases[i][0]);
        EXPECT_FAILURE(gms_read_tuning_file(FILE_NAME, collect, NULL), GMS_ERROR_FILE, cases[i][1]);
        EXPECT_FAILURE(save(FILE_NAME, 6, "v"), GMS_ERROR_FILE, cases[i][1]);
        cr_expect_str_eq(text_of(FILE_NAME), cases[i][0]);
    }
    cr_expect_eq(found_count, 0);
    cr_expect_neq(access(FILE_NAME ".gemmsmith-draft", F_OK), 0);
}

Test(tuning_file, paths_that_cannot_work)
{
    cr_assert(mkdir("folder", 0700) == 0 && mkfifo("pipe", 0600) == 0);
    EXPECT_FAILURE(gms_read_tuning_file("absent", collect, NULL), GMS_ERROR_FILE,
                   "cannot read absent: No such file");
    EXPECT_FAILURE(gms_read_tuning_file("folder", collect, NULL), GMS_ERROR_FILE,
                   "cannot read folder: Is a directory");
    EXPECT_FAILURE(save("absent/file", 6, "v"), GMS_ERROR_FILE, "cannot write absent/file: No such file");
    EXPECT_FAILURE(save("pipe", 6, "v"), GMS_ERROR_FILE, "cannot write pipe: it must be a regular file");
}

Test(tuning_file, links_and_the_mode_survive)
{
    cr_assert_eq(symlink("target", "link"), 0);
    MUST(save("link", 6, "v"));
    cr_assert_eq(chmod("target", 0604), 0);
    MUST(save("link", 7, "v"));
    struct stat facts;
    cr_expect(lstat("link", &facts) == 0 && S_ISLNK(facts.st_mode));
    cr_expect(stat("target", &facts) == 0 && (facts.st_mode & ALLPERMS) == 0604);
    cr_expect_eq(load("target"), 2);
}

/* A process that saves `count` entries from m = `first` on. It cannot write past `byte_limit`: it dies there,
 * or sees a full disk if it ignores the signal. */
static pid_t start_writer(int64_t first, int count, rlim_t byte_limit)
{
    gms_tuning_entry entry = entry_of(first, "v");
    const pid_t child = fork();
    cr_assert_geq(child, 0);
    if (child > 0)
        return child;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){byte_limit, byte_limit});
    gms_status status = GMS_OK;
    for (; status == GMS_OK && entry.key.m < first + count; entry.key.m++)
        status = gms_merge_into_tuning_file(FILE_NAME, &entry, 1);
    _exit((int)status);
}

static int wait_for(pid_t child)
{
    int status;
    cr_assert_eq(waitpid(child, &status, 0), child);
    return WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status);
}

Test(tuning_file, concurrent_writers_lose_nothing)
{
    enum { WRITERS = 6, EACH = 15 };
    pid_t writers[WRITERS];
    for (int64_t i = 0; i < WRITERS; i++)
        writers[i] = start_writer(i * EACH, EACH, RLIM_INFINITY);
    for (int i = 0; i < WRITERS; i++)
        cr_expect_eq(wait_for(writers[i]), GMS_OK);
    cr_expect_eq(load(FILE_NAME), WRITERS * EACH);
}

Test(tuning_file, killed_writers_and_a_full_disk_lose_nothing)
{
    cr_assert_eq(wait_for(start_writer(0, 10, RLIM_INFINITY)), GMS_OK);
    const char *log = capture_log(GMS_LOG_WARN);
    cr_expect_eq(wait_for(start_writer(10, 1, 500)), -SIGXFSZ); /* dies halfway through the file */
    cr_expect_eq(load(FILE_NAME), 10);
    signal(SIGXFSZ, SIG_IGN);
    cr_expect_eq(wait_for(start_writer(10, 1, 500)), GMS_ERROR_FILE);
    cr_expect_eq(load(FILE_NAME), 10);

    for (int round = 0; round < 20; round++) {
        const int before = load(FILE_NAME);
        const pid_t writer = start_writer(before, 1000, RLIM_INFINITY);
        usleep((useconds_t)round * 200);
        kill(writer, SIGKILL);
        wait_for(writer);
        cr_assert_geq(load(FILE_NAME), before);
    }
    const int before = load(FILE_NAME);
    MUST(save(FILE_NAME, before, "v"));
    cr_expect_eq(load(FILE_NAME), before + 1);
    cr_expect_str_empty(log);
    cr_expect_neq(access(FILE_NAME ".gemmsmith-draft", F_OK), 0);
}
