// TEST DOUBLE of CUDA's driver and of NVRTC. As one unit it parses the standard headers once.
#include "compiler.cpp"
#include "contexts.cpp"
#include "launches.cpp"
#include "streams.cpp"
#include "threads.cpp"
