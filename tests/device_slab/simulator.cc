#include "simulator.h"

#include "fiber_context.h"
#include "vector_clocks.h"

#include <cstring>
#include <random>
#include <utility>

namespace
{

constexpr uint32_t max_threads = 128;
constexpr size_t stack_bytes = size_t{128} << 10;

enum status { done, running, converging, in_collective, held_back, status_count };

enum class collective { sync, match, or_bits, shuffle };

struct fiber {
    fiber_context context;
    status now;
    void *site;         /* where it asked for the active lanes */
    collective joined;  /* the one that it is in, */
    uint32_t lanes;     /* with these lanes */
    uint32_t from_lane; /* of a shuffle */
    uint64_t offer, result;
    uint64_t call_steps, steps_allowed;
};

std::mt19937 &generator()
{
    static std::mt19937 the_generator{std::random_device{}()};
    return the_generator;
}

struct {
    fiber fibers[max_threads];
    uint32_t lanes_that_are[status_count][max_threads / 32];
    fiber_context scheduler;
    const std::function<void(uint32_t)> *kernel;
    launch_plan plan;
    uint32_t launch, thread, turn_steps;
    uint64_t steps;
} gpu;

vector_clocks<max_threads> &clocks()
{
    static vector_clocks<max_threads> the_clocks;
    return the_clocks;
}

fiber &self()
{
    return gpu.fibers[gpu.thread];
}

void set_status(uint32_t thread, status next)
{
    status &now = gpu.fibers[thread].now;
    gpu.lanes_that_are[now][thread / 32] &= ~(1U << thread % 32);
    gpu.lanes_that_are[now = next][thread / 32] |= 1U << thread % 32;
}

void suspend(status until)
{
    set_status(gpu.thread, until);
    switch_fiber(&self().context, &gpu.scheduler);
}

void step()
{
    if (!gpu.kernel)
        return;
    while (self().steps_allowed == 0)
        suspend(held_back);
    self().steps_allowed--;
    gpu.steps++;
    require(++self().call_steps < gpu.plan.most_steps_in_a_call,
            "no call waits for another thread");
    if (gpu.turn_steps-- == 0)
        suspend(running);
}

template <class Change> uint64_t modify(uint64_t *word, order ordering, Change change)
{
    step();
    if (gpu.kernel)
        clocks().modify(gpu.thread, word, ordering);
    const uint64_t before = *word;
    *word = change(before);
    return before;
}

template <class Visit> void for_each_lane(uint32_t lanes, Visit visit)
{
    fiber *const warp = &gpu.fibers[gpu.thread / 32 * 32];
    for (; lanes; lanes &= lanes - 1) {
        const uint32_t lane = simulator::lowest_bit(lanes);
        visit(warp[lane], lane);
    }
}

void resume(uint32_t lanes)
{
    for_each_lane(lanes,
                  [](fiber &, uint32_t lane) { set_status(gpu.thread / 32 * 32 + lane, running); });
}

void share_clocks(uint32_t lanes)
{
    const uint32_t first = gpu.thread / 32 * 32, others = lanes & ~(1U << simulator::lane());
    for_each_lane(others,
                  [=](fiber &, uint32_t lane) { clocks().pass_on(first + lane, gpu.thread); });
    for_each_lane(others,
                  [=](fiber &, uint32_t lane) { clocks().pass_on(gpu.thread, first + lane); });
}

void match_offers(uint32_t lanes)
{
    for (uint32_t same; lanes; lanes &= ~same) {
        const uint64_t key = gpu.fibers[gpu.thread / 32 * 32 + simulator::lowest_bit(lanes)].offer;
        same = 0;
        for_each_lane(lanes, [&](fiber &other, uint32_t lane) {
            same |= uint32_t{other.offer == key} << lane;
        });
        for_each_lane(same, [=](fiber &other, uint32_t) { other.result = same; });
    }
}

/* Waits for all the lanes. The last to come works out the result of each. */
uint64_t meet(collective kind, uint32_t lanes, uint64_t offer, uint32_t from_lane = 0)
{
    require(lanes >> simulator::lane() & 1, "a lane is in its own mask");
    fiber &mine = self();
    mine.joined = kind;
    mine.lanes = lanes;
    mine.offer = offer;
    mine.from_lane = from_lane;
    set_status(gpu.thread, in_collective);
    if (lanes & ~gpu.lanes_that_are[in_collective][gpu.thread / 32]) {
        switch_fiber(&mine.context, &gpu.scheduler);
        return mine.result;
    }
    uint64_t all_bits = 0;
    for_each_lane(lanes, [&](fiber &other, uint32_t) {
        require(other.lanes == lanes && other.joined == kind,
                "lanes agree on their collective and its mask");
        all_bits |= other.offer;
    });
    if (kind == collective::sync)
        share_clocks(lanes);
    else if (kind == collective::match)
        match_offers(lanes);
    else
        for_each_lane(lanes, [=](fiber &other, uint32_t) {
            other.result = kind == collective::or_bits
                               ? all_bits
                               : gpu.fibers[gpu.thread / 32 * 32 + other.from_lane].offer;
        });
    resume(lanes);
    return mine.result;
}

/* A fiber is made once, and serves the thread of its number in every launch. */
void run_fiber()
{
    for (;;) {
        (*gpu.kernel)(gpu.thread);
        suspend(done);
    }
}

void start(uint32_t thread)
{
    alignas(16) static char stacks[max_threads][stack_bytes];
    static bool is_made[max_threads];
    fiber &started = gpu.fibers[thread];
    if (!std::exchange(is_made[thread], true))
        make_fiber(&started.context, run_fiber, stacks[thread], stack_bytes);
    started.call_steps = 0;
    const bool is_stepped = thread < gpu.plan.stepped_threads;
    started.steps_allowed = is_stepped ? 0 : UINT64_MAX;
    set_status(thread, is_stepped ? held_back : running);
}

void allow_steps(uint32_t thread, uint64_t steps)
{
    gpu.fibers[thread].steps_allowed = steps;
    if (gpu.fibers[thread].now == held_back)
        set_status(thread, running);
}

/* Lets some of the lanes that have come to the same __activemask() go on together. */
void converge()
{
    uint32_t lanes = 0;
    for_each_lane(
        gpu.lanes_that_are[converging][gpu.thread / 32],
        [&](fiber &other, uint32_t lane) { lanes |= uint32_t{other.site == self().site} << lane; });
    if (simulator::random(4) == 0)
        lanes &= simulator::seed() | 1U << simulator::lane();
    for_each_lane(lanes, [=](fiber &other, uint32_t) { other.lanes = lanes; });
    resume(lanes);
}

/* The first thread from this one on that can run, or max_threads. */
uint32_t next_ready(uint32_t thread)
{
    for (; thread < max_threads; thread = (thread | 31) + 1) {
        const uint32_t ready =
            gpu.lanes_that_are[running][thread / 32] | gpu.lanes_that_are[converging][thread / 32];
        if (ready >> thread % 32)
            return thread + simulator::lowest_bit(ready >> thread % 32);
    }
    return max_threads;
}

/* A thread that can run, other than the first `standing`; or max_threads. Lanes mostly wait to
 * converge, and the laggard goes only when no other can. */
uint32_t pick(uint32_t standing, uint32_t laggard)
{
    const uint32_t count = gpu.plan.thread_count - standing;
    const uint32_t first = standing + (count ? simulator::random(count) : 0);
    uint32_t fallback = max_threads;
    for (uint32_t lap = 0, from = first, end = max_threads; lap < 2;
         lap++, from = standing, end = first)
        for (uint32_t thread = next_ready(from); thread < end; thread = next_ready(thread + 1)) {
            if (thread != laggard &&
                (gpu.fibers[thread].now == running || !simulator::random(2 * count)))
                return thread;
            if (fallback == max_threads || fallback == laggard)
                fallback = thread;
        }
    return fallback;
}

/* Most turns are short, to interleave finely. Long ones and laggards let much happen in a gap. */
void run_turns(uint32_t standing, uint64_t most_turns)
{
    uint32_t laggard = max_threads;
    for (; most_turns && (gpu.thread = pick(standing, laggard)) != max_threads; most_turns--) {
        if (self().now == converging)
            converge();
        if (simulator::random(16) == 0)
            laggard = gpu.thread;
        gpu.turn_steps = simulator::random(simulator::random(8) ? 3 : 100);
        switch_fiber(&gpu.scheduler, &self().context);
    }
}

} // namespace

void simulator::reseed(uint32_t seed)
{
    generator().seed(seed);
}

uint32_t simulator::random(uint32_t limit)
{
    return seed() % limit;
}

void simulator::launch(launch_plan plan, const std::function<void(uint32_t)> &kernel)
{
    require(plan.thread_count <= max_threads, "the launch fits the simulator");
    gpu.launch++;
    gpu.steps = 0;
    gpu.plan = plan;
    gpu.kernel = &kernel;
    clocks().start_launch(plan.thread_count);
    for (uint32_t thread = 0; thread < plan.thread_count; thread++)
        start(thread);
    if (plan.frozen_warps) {
        run_turns(0, random(20 * plan.thread_count));
        run_turns(32 * plan.frozen_warps, UINT64_MAX);
    }
    run_turns(0, UINT64_MAX);
    for (uint32_t thread = 0; thread < plan.stepped_threads; thread++)
        allow_steps(thread, UINT64_MAX);
    if (plan.stepped_threads)
        run_turns(0, UINT64_MAX);
    gpu.kernel = nullptr;
    for (const fiber &ended : gpu.fibers)
        require(ended.now == done, "every lane comes to its collectives");
}

uint64_t simulator::step_count()
{
    return gpu.steps;
}

bool simulator::advance(uint32_t thread, uint32_t steps)
{
    allow_steps(thread, steps);
    const status &other = gpu.fibers[thread].now;
    while (other != held_back && other != done)
        suspend(running);
    return other != done;
}

void simulator::idle(uint32_t steps)
{
    for (; steps; steps--)
        step();
}

moment simulator::now()
{
    self().call_steps = 0;
    return {gpu.launch, gpu.thread, clocks().tick(gpu.thread)};
}

bool simulator::has_happened(moment earlier)
{
    return earlier.launch != gpu.launch ||
           clocks().has_seen(gpu.thread, earlier.thread, earlier.tick);
}

uint64_t simulator::load(const uint64_t *word)
{
    step();
    return *word;
}

void simulator::store(uint64_t *word, uint64_t value)
{
    step();
    clocks().store(word);
    *word = value;
}

uint64_t simulator::add(uint64_t *word, uint64_t amount)
{
    return modify(word, order::relaxed, [=](uint64_t old) { return old + amount; });
}

uint64_t simulator::add_acquire(uint64_t *word, uint64_t amount)
{
    return modify(word, order::acquire, [=](uint64_t old) { return old + amount; });
}

uint64_t simulator::or_acquire(uint64_t *word, uint64_t bits)
{
    return modify(word, order::acquire, [=](uint64_t old) { return old | bits; });
}

uint64_t simulator::or_release(uint64_t *word, uint64_t bits)
{
    return modify(word, order::release, [=](uint64_t old) { return old | bits; });
}

uint64_t simulator::and_acquire(uint64_t *word, uint64_t bits)
{
    return modify(word, order::acquire, [=](uint64_t old) { return old & bits; });
}

uint64_t simulator::swap_acquire(uint64_t *word, uint64_t expected, uint64_t value)
{
    return modify(word, order::acquire,
                  [=](uint64_t old) { return old == expected ? value : old; });
}

void simulator::post_and(uint64_t *word, uint64_t bits)
{
    modify(word, order::relaxed, [=](uint64_t old) { return old & bits; });
}

void simulator::post_add(uint64_t *word, uint64_t amount)
{
    add(word, amount);
}

void simulator::fence()
{
    clocks().fence(gpu.thread);
}

uint32_t simulator::active_lanes()
{
    self().site = __builtin_return_address(0);
    suspend(converging);
    return self().lanes;
}

uint32_t simulator::lane()
{
    return gpu.thread % 32;
}

uint32_t simulator::shard()
{
    return gpu.thread / 32 / warps_per_block();
}

uint32_t simulator::warp_in_block()
{
    return gpu.thread / 32 % warps_per_block();
}

uint32_t simulator::seed()
{
    return uint32_t(generator()());
}

void simulator::sync(uint32_t lanes)
{
    meet(collective::sync, lanes, 0);
}

bool simulator::any(uint32_t lanes, bool condition)
{
    return or_lanes(lanes, condition);
}

uint32_t simulator::match(uint32_t lanes, uint64_t key)
{
    return uint32_t(meet(collective::match, lanes, key));
}

uint64_t simulator::or_lanes(uint32_t lanes, uint64_t bits)
{
    return meet(collective::or_bits, lanes, bits);
}

uint64_t simulator::shuffle(uint32_t lanes, uint64_t value, uint32_t from_lane)
{
    require(lanes >> from_lane & 1, "a shuffle reads a lane of its mask");
    return meet(collective::shuffle, lanes, value, from_lane);
}

uint32_t simulator::shuffle(uint32_t lanes, uint32_t value, uint32_t from_lane)
{
    return uint32_t(shuffle(lanes, uint64_t{value}, from_lane));
}
