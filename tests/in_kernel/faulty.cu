/* An in-kernel allocator that is wrong in the way that the variable ALLOCGAUGE_TEST_FAULT names.
 * With no fault it is sound: a cursor that goes back to the start when the last block is freed. */
#include <allocgauge/in_kernel_adapter.cuh>

#include <cstdlib>
#include <cstring>

struct faulty {
    /* One word, so that no block can be taken between the last free and the cursor's return. */
    static constexpr unsigned long long one_live = 1ULL << 40, cursor_mask = one_live - 1;
    static constexpr size_t header_bytes = 16;

    unsigned long long *state;
    char *blocks;
    size_t room_bytes;
    bool overlap, misalign, too_small, outside, scribble, lossy_realloc, hoard, null, wild, hang;
    bool coarse; /* no fault: it rounds as much as CUDA's own heap does for small blocks */

    static bool has_fault(const char *name)
    {
        const char *fault = getenv("ALLOCGAUGE_TEST_FAULT");
        return fault && !strcmp(fault, name);
    }

    cudaError_t create(void *buffer, size_t heap_bytes)
    {
        state = static_cast<unsigned long long *>(buffer);
        blocks = static_cast<char *>(buffer) + header_bytes;
        room_bytes = heap_bytes - header_bytes;
        overlap = has_fault("overlap");
        misalign = has_fault("misalign");
        too_small = has_fault("too_small");
        outside = has_fault("outside");
        scribble = has_fault("scribble");
        lossy_realloc = has_fault("lossy_realloc");
        hoard = has_fault("hoard");
        null = has_fault("null");
        wild = has_fault("wild");
        hang = has_fault("hang");
        coarse = has_fault("coarse");
        return has_fault("unsupported") ? cudaErrorNotSupported
                                        : cudaMemset(state, 0, sizeof *state);
    }

    /* Most faults strike one thread only, as a check must find a single bad block. */
    __device__ static bool is_victim()
    {
        return allocgauge::in_kernel::thread_index() == 77;
    }

    __device__ static size_t &size_of(void *block)
    {
        return *reinterpret_cast<size_t *>(static_cast<char *>(block) - header_bytes);
    }

    __device__ void release()
    {
        unsigned long long left = atomicAdd(state, -one_live) - one_live;
        if (left < one_live && !hoard)
            atomicCAS(state, left, 0ULL);
    }

    __device__ void *malloc(size_t size_bytes)
    {
        while (hang && is_victim() && atomicAdd(state, 0ULL) != ~0ULL)
            ;
        if (wild && is_victim())
            atomicAdd(state + (1ULL << 43), 1ULL);
        if (null && is_victim())
            return nullptr;
        size_t taken_bytes = header_bytes + (size_bytes + 15) / 16 * 16;
        if (coarse && taken_bytes < 96)
            taken_bytes = 96;
        if (too_small && is_victim())
            taken_bytes -= 2 * header_bytes;
        size_t offset = atomicAdd(state, one_live + taken_bytes) & cursor_mask;
        if (offset + taken_bytes > room_bytes) {
            release();
            return nullptr;
        }
        char *block = blocks + offset + header_bytes;
        size_of(block) = size_bytes;
        if (!is_victim())
            return block;
        if (overlap) /* the block before, or for the first the one after, where sizes are equal */
            return offset ? block - taken_bytes : block + taken_bytes;
        return outside ? blocks + room_bytes - header_bytes : misalign ? block + 8 : block;
    }

    __device__ void free(void *block)
    {
        char *header = static_cast<char *>(block) - header_bytes;
        if (scribble && header > blocks)
            header[-1]++;
        release();
    }

    __device__ void *realloc(void *block, size_t size_bytes)
    {
        char *moved = static_cast<char *>(malloc(size_bytes));
        if (!moved)
            return nullptr;
        size_t old_bytes = size_of(block);
        for (size_t i = 0; i < old_bytes; i++)
            moved[i] = static_cast<char *>(block)[i];
        if (lossy_realloc && old_bytes == 128)
            moved[old_bytes - 4]++;
        free(block);
        return moved;
    }
};

/* The same, as the kind that takes its own heap and has no realloc. */
struct own_heap {
    faulty inner;

    cudaError_t create(size_t heap_bytes)
    {
        void *buffer = nullptr;
        heap_bytes *= faulty::has_fault("overdraw") ? 2 : 1;
        heap_bytes += faulty::has_fault("overdraw_a_quarter") ? heap_bytes / 4 : 0;
        cudaError_t error = cudaMalloc(&buffer, heap_bytes);
        return error ? error : inner.create(buffer, heap_bytes);
    }

    cudaError_t destroy()
    {
        return cudaFree(inner.state);
    }

    __device__ void *malloc(size_t size_bytes)
    {
        return inner.malloc(size_bytes);
    }

    __device__ void free(void *block)
    {
        inner.free(block);
    }
};

#ifdef TAKES_OWN_HEAP
ALLOCGAUGE_IN_KERNEL_ALLOCATOR(own_heap, "own-heap", "wrong on purpose")
#else
ALLOCGAUGE_IN_KERNEL_ALLOCATOR(faulty, "faulty", "wrong on purpose")
#endif
