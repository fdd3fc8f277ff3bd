/* allocgauge with loops that need no GPU in place of its own. FAULT names what is wrong with the
 * call "give". */
#include "base/memory.h"
#include "cases/calls/calls.h"
#include "cli/command.h"
#include "measure/leak_watch.h"
#include "process/child.h"
#include "tests/wrap.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

WRAP(driver_call_suite);
WRAP(child_run);
WRAP(kernel_unreclaimable_bytes);

static bool has(const char *fault)
{
    const char *chosen = getenv("FAULT");
    return chosen && !strcmp(chosen, fault);
}

static enum status spin(uint64_t duration_ns)
{
    for (uint64_t end_ns = clock_ns() + duration_ns; clock_ns() < end_ns;)
        continue;
    return ST_OK;
}

static void lose(size_t size_bytes)
{
    static void **kept;
    void **earlier = kept;
    kept = must_calloc(1, size_bytes);
    *kept = earlier;
}

static enum status map_page(unsigned number)
{
    /* Neighbours with the same protection would merge into one mapping. */
    char *page = mmap(NULL, 4 * KiB, PROT_READ | PROT_WRITE | (number % 2 ? PROT_EXEC : 0),
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    return page == MAP_FAILED ? failure(ST_SYSTEM, "mmap failed") : ST_OK;
}

static bool is_first_process(void)
{
    static int answer = -1;
    if (answer < 0)
        answer = open("first", O_CREAT | O_EXCL | O_CLOEXEC, 0600) >= 0;
    return answer;
}

static enum status give(void)
{
    static unsigned count;
    count++;
    if (has("crash"))
        (void)raise(SIGKILL);
    if (has("error"))
        return failure(ST_DEVICE, "it would not give");
    if (has("heap") || (has("cache") && count < 1000) || (has("once") && is_first_process()))
        lose(256);
    if (has("step") && count == 50)
        lose(8 * MiB);
    if (has("descriptor") && count % 100 == 0)
        (void)open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (has("mapping"))
        TRY(map_page(count));
    return spin(40 * NS_PER_US);
}

static enum status take_and_give(struct call_round *round)
{
    TRY(TIMED(round, spin(round->size_bytes / 100)));
    return TIMED(round, give());
}

static enum status idle(struct call_round *round)
{
    return TIMED(round, ST_OK);
}

static enum status refuse(const struct device *device)
{
    return failure(ST_UNSUPPORTED, "there is no such feature");
}

static enum status lend_process_id(struct device *device, struct loan *out)
{
    pid_t self = getpid();
    memcpy(out, &self, sizeof self);
    return ST_OK;
}

static enum status reach_lender(struct call_round *round)
{
    pid_t lender;
    memcpy(&lender, round->loan, sizeof lender);
    bool is_other = lender > 0 && lender != getpid();
    return TIMED(round, is_other && kill(lender, 0) == 0 ? ST_OK : failure(ST_SYSTEM, "no lender"));
}

const struct call_suite *wrapped_driver_call_suite(void)
{
    static const struct call_loop kinds[] = {
        {"plain",
         {{"take", .driver_call = "cuTake"}, {.name = "give"}},
         {MiB, 8 * MiB},
         .fills_host_pages = true,
         .round = take_and_give},
        {"other", {{.name = "idle"}}, .has_threads = true, .round = idle},
        {"other", {{.name = "absent"}}, .round = idle, .check_support = refuse},
        {"other", {{.name = "borrow"}}, .round = reach_lender, .lend = lend_process_id},
        {"startup", {{.name = "start"}}, .pace = PACE_AT_START, .round = idle},
        {"startup", {{.name = "load"}}, .round = idle},
    };
    static const struct call_loop *const loops[] = {&kinds[0], &kinds[1], &kinds[2],
                                                    &kinds[3], &kinds[4], &kinds[5]};
    static const struct call_suite suite = {loops, COUNT_OF(loops), .needs_gpu = false};
    return &suite;
}

static uint64_t child_count;

enum status wrapped_child_run(const char *role, const json_t *job, unsigned timeout_s,
                              json_t **out_report)
{
    child_count++;
    return real_child_run(role, job, timeout_s, out_report);
}

enum status wrapped_kernel_unreclaimable_bytes(uint64_t *out_bytes)
{
    *out_bytes = has("kernel") ? child_count * MiB : has("restless") ? clock_ns() : 0;
    return ST_OK;
}

int main(int argc, char **argv)
{
    return cli_main(argc, argv);
}
