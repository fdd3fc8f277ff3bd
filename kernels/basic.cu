#include "kernels/basic.h"
#include "kernels/launch.cuh"

static __device__ pattern_damage damage;
static __device__ uint64_t longest_stall_ns;

static __global__ void fill(pattern block)
{
    uint64_t whole_words = block.size_bytes / 8;
    uint64_t *words = reinterpret_cast<uint64_t *>(block.address);
    for (uint64_t i = grid_thread(); i < whole_words; i += grid_threads())
        words[i] = pattern_word(block.seed, i);
    if (grid_thread() < block.size_bytes % 8)
        reinterpret_cast<uint8_t *>(words + whole_words)[grid_thread()] =
            uint8_t(pattern_word(block.seed, whole_words) >> (8 * grid_thread()));
}

static __global__ void verify(pattern block)
{
    uint64_t whole_words = block.size_bytes / 8, wrong_count = 0, wrong_word = whole_words;
    const uint64_t *words = reinterpret_cast<const uint64_t *>(block.address);
    for (uint64_t i = grid_thread(); i < whole_words; i += grid_threads())
        if (words[i] != pattern_word(block.seed, i) && wrong_count++ == 0)
            wrong_word = i;
    if (grid_thread() < block.size_bytes % 8)
        wrong_count += reinterpret_cast<const uint8_t *>(words + whole_words)[grid_thread()] !=
                       uint8_t(pattern_word(block.seed, whole_words) >> (8 * grid_thread()));
    if (wrong_count &&
        atomicAdd(reinterpret_cast<unsigned long long *>(&damage.word_count), wrong_count) == 0) {
        damage.seed = block.seed;
        damage.offset_bytes = wrong_word * 8;
    }
}

static __global__ void copy(uint64_t to_address, uint64_t from_address, uint64_t size_bytes)
{
    uint64_t wide_count =
        (to_address | from_address) % sizeof(uint4) ? 0 : size_bytes / sizeof(uint4);
    for (uint64_t i = grid_thread(); i < wide_count; i += grid_threads())
        reinterpret_cast<uint4 *>(to_address)[i] = reinterpret_cast<const uint4 *>(from_address)[i];
    for (uint64_t i = wide_count * sizeof(uint4) + grid_thread(); i < size_bytes;
         i += grid_threads())
        reinterpret_cast<uint8_t *>(to_address)[i] =
            reinterpret_cast<const uint8_t *>(from_address)[i];
}

static __global__ void walk(volatile uint8_t *block, uint64_t size_bytes)
{
    constexpr uint64_t stride_bytes = 64 << 10;
    uint8_t value = 0;
    for (uint64_t i = 0; i + 1 < size_bytes; i += stride_bytes) {
        value = block[i + value % 2]; /* so that it must wait for the read before */
        block[i] = value;
    }
}

static __global__ void spin(uint64_t duration_ns)
{
    uint64_t start_ns = gpu_clock_ns(), last_ns = start_ns, stall_ns = 0;
    while (last_ns - start_ns < duration_ns) {
        uint64_t now_ns = gpu_clock_ns();
        stall_ns = max(stall_ns, now_ns - last_ns);
        last_ns = now_ns;
    }
    longest_stall_ns = stall_ns;
}

cudaError_t load_basic_kernels(void)
{
    return load_kernels(fill, verify, copy, walk, spin);
}

cudaError_t launch_fill(pattern pattern, cudaStream_t stream)
{
    return launch(fill, blocks_for(pattern.size_bytes / 8), block_threads, stream, pattern);
}

cudaError_t launch_verify(pattern pattern, cudaStream_t stream)
{
    return launch(verify, blocks_for(pattern.size_bytes / 8), block_threads, stream, pattern);
}

cudaError_t take_pattern_damage(pattern_damage *out)
{
    const pattern_damage none = {};
    cudaError_t error = cudaMemcpyFromSymbol(out, damage, sizeof damage);
    if (error || !out->word_count)
        return error;
    error = cudaMemcpyToSymbol(damage, &none, sizeof damage);
    /* The copy may still be on its way, and non-blocking streams would not wait for it. */
    return error ? error : cudaStreamSynchronize(nullptr);
}

cudaError_t launch_copy(uint64_t to_address, uint64_t from_address, uint64_t size_bytes,
                        cudaStream_t stream)
{
    return launch(copy, blocks_for(size_bytes / sizeof(uint4)), block_threads, stream, to_address,
                  from_address, size_bytes);
}

cudaError_t launch_walk(void *block, uint64_t size_bytes, cudaStream_t stream)
{
    return launch(walk, 1, 1, stream, static_cast<volatile uint8_t *>(block), size_bytes);
}

cudaError_t launch_spin(uint64_t duration_ns, cudaStream_t stream)
{
    return launch(spin, 1, 1, stream, duration_ns);
}

cudaError_t measure_longest_stall(uint64_t duration_ns, uint64_t *out_stall_ns)
{
    cudaError_t error = launch_spin(duration_ns, nullptr);
    return error ? error : cudaMemcpyFromSymbol(out_stall_ns, longest_stall_ns, sizeof(uint64_t));
}
