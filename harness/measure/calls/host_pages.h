/* New pages of host memory, straight from the kernel and with no driver involved. */
#pragma once

#include "base/status.h"

#include <stdint.h>

/* Maps small pages, and writes to all of them. */
enum status host_pages_fill(uint64_t size_bytes, void **out_pages);
enum status host_pages_unmap(void *pages, uint64_t size_bytes);
