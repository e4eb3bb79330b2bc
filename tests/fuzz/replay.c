/* Stands in for libFuzzer: runs the input on stdin once, and prints the outcome. */
#include <stdio.h>

#include "fuzz.h"

int main(int argc, char **argv)
{
    static uint8_t input[1 << 20];
    const size_t size = fread(input, 1, sizeof input, stdin);
    fuzz_require(size < sizeof input, "an input is below 1 MiB", "");
    LLVMFuzzerInitialize(&argc, &argv);
    return LLVMFuzzerTestOneInput(input, size);
}
