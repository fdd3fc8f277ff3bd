/* rmm_play INITIAL_MIB MAXIMUM_MIB <TRACE: plays a trace in the suite's own format on RMM's real
 * pool, and prints whether it fitted, the requests granted, and the pool's size. A maximum of 0 is
 * none. */
#include "examples/plugins/rmm_pool.hpp"

#include <rmm/cuda_stream.hpp>
#include <rmm/device_buffer.hpp>

#include <array>
#include <iostream>
#include <map>
#include <sstream>

// NOLINTNEXTLINE(bugprone-exception-escape): any other error should abort, and print its text.
int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    size_t maximum_bytes = std::stoull(argv[2]) << 20, granted_count = 0;
    rmm::mr::cuda_memory_resource upstream;
    rmm_pool pool(upstream, std::stoull(argv[1]) << 20,
                  maximum_bytes ? std::optional(maximum_bytes) : std::nullopt);
    std::map<std::string, rmm::cuda_stream> streams;
    std::map<std::string, rmm::device_buffer> blocks;
    bool fits = true;
    for (std::string line; fits && std::getline(std::cin, line);) {
        std::array<std::string, 4> cells; /* op, block, size, stream */
        std::istringstream row(line);
        for (std::string &cell : cells)
            std::getline(row, cell, ',');
        try {
            if (cells[0] == "alloc") {
                auto stream = cells[3] == "0" ? rmm::cuda_stream_default : streams[cells[3]].view();
                blocks.try_emplace(cells[1], std::stoull(cells[2]), stream, pool);
                granted_count++;
            } else if (cells[0] == "free") {
                blocks.erase(cells[1]);
            }
        } catch (const rmm::out_of_memory &) {
            fits = false;
        }
    }
    std::cout << (fits ? "yes" : "no") << '\t' << granted_count << '\t' << pool.pool_size() << '\n';
}
