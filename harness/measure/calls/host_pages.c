#include "measure/calls/host_pages.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

enum status host_pages_fill(uint64_t size_bytes, void **out_pages)
{
    void *pages =
        mmap(NULL, size_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return failure(ST_SYSTEM, "mmap: %s", strerror(errno));
    /* Huge pages fill and pin faster, and come by luck. A kernel with none refuses the advice. */
    (void)madvise(pages, size_bytes, MADV_NOHUGEPAGE);
    *out_pages = memset(pages, 1, size_bytes);
    return ST_OK;
}

enum status host_pages_unmap(void *pages, uint64_t size_bytes)
{
    if (munmap(pages, size_bytes) != 0)
        return failure(ST_SYSTEM, "munmap: %s", strerror(errno));
    return ST_OK;
}
