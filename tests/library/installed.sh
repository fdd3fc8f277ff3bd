#!/bin/bash
# The installed library and headers, as a user builds against them after the folder has been moved.
# shellcheck source=tests/cli/common.sh
source "$(dirname "$0")/../cli/common.sh"
declare cuda_runtime
# shellcheck source=/dev/null
source "$build_folder/dist-settings.sh"

cmake --install "$build_folder" --component Unspecified --prefix "$scratch/first place" >/dev/null
mv 'first place' prefix
examples=prefix/share/doc/allocgauge/examples
library=prefix/lib/liballocgauge.so

expect_exit 0 cmake -S $examples/library -B by-cmake "-DCMAKE_PREFIX_PATH=$scratch/prefix"
expect_exit 0 cmake --build by-cmake
expect_exit 0 by-cmake/example
expect_text stdout '64 MiB live, 64 MiB held, and the buffer never moved'

read -ra flags < <(PKG_CONFIG_PATH=prefix/lib/pkgconfig pkg-config --cflags --libs allocgauge)
expect_exit 0 cc -std=c99 -Wall -Werror $examples/library/example.c -o by-pkg-config "${flags[@]}" \
    -isystem "${cuda_runtime%/*}/../include" "$cuda_runtime" -ldl -lrt -pthread
LD_LIBRARY_PATH=prefix/lib expect_exit 0 ./by-pkg-config
expect_text stdout 'never moved'

for header in allocgauge plugin; do
    expect_exit 0 cc -std=c99 -pedantic -Wall -Werror -fsyntax-only prefix/include/allocgauge/$header.h
    expect_exit 0 c++ -std=c++11 -pedantic -Wall -Werror -fsyntax-only -x c++ prefix/include/allocgauge/$header.h
done

expect_exit 0 cc -shared -fPIC -I prefix/include $examples/plugins/size_classes.c -o mine.so
expect_exit 0 prefix/bin/allocgauge check contract.random-use --device host --no-files \
    --plugin mine.so --strategy size-classes
# These empty files are enough for CMake to find PyTorch, and so to set up its plug-in.
mkdir -p torch/lib torch/include/c10/cuda
touch torch/lib/libc10{,_cuda}.so torch/include/c10/cuda/CUDACachingAllocator.h
expect_exit 0 cmake -S $examples/plugins -B plugins -DCMAKE_EXPORT_COMPILE_COMMANDS=ON \
    "-DCMAKE_PREFIX_PATH=$scratch/prefix;$scratch/torch"
grep -q -- '-std=gnu++20 .*c10_cuda.cc' plugins/compile_commands.json ||
    die "the PyTorch plug-in is not compiled as C++20"
expect_exit 0 cmake --build plugins --target size_classes_plugin
expect_exit 0 prefix/bin/allocgauge list strategies --plugin plugins/plugins/size_classes.so
expect_text stdout size-classes

if nm -D --extern-only --defined-only $library prefix/lib/liballocgauge-torch.so | grep -E '^[0-9a-f]+ ' | grep -v ' allocgauge_'; then
    die "these symbols are not the library's own"
fi
if objdump -p $library | grep NEEDED | grep -vE 'lib(c|m|dl|rt|pthread)\.so|ld-linux'; then
    die "the library needs more than the C library"
fi
if objdump -h $library | grep nv_fatbin; then die "the library holds kernels"; fi
if nm $library | grep -w must_have; then die "the library can end the process"; fi
module=prefix/lib/python/allocgauge_torch
if [ ! -f $module/py.typed ] || [ ! -f $module/../../liballocgauge-torch.so ]; then
    die "the Python module lacks its marker of types, or its library"
fi
nm -D --defined-only prefix/lib/liballocgauge-torch.so >exported
while read -r name; do
    grep -qw "$name" exported || die "the Python module names $name, which is not exported"
done < <(grep -oE 'allocgauge_torch_[a-z_]+' $module/__init__.py)
ldd prefix/lib/liballocgauge-torch.so >needs
expect_text needs '/prefix/lib/liballocgauge.so'
