add_library(bench_common STATIC tools/workload.c tools/client.c)
target_compile_options(bench_common PUBLIC ${SLEET_WARNINGS})
target_link_libraries(bench_common PUBLIC PkgConfig::RDKAFKA)

# The producer stands for a user's own, so it links nothing of Sleet's.
add_executable(bench-produce tools/produce.c)
target_link_libraries(bench-produce PRIVATE sleet_allocator bench_common)

add_executable(bench-floor tools/floor.c)
target_link_libraries(bench-floor PRIVATE sleet_allocator bench_common sleet_core)

add_executable(bench-check tools/check.c tools/expected.c)
target_link_libraries(bench-check PRIVATE sleet_allocator bench_common sleet_core)

add_executable(bench-check-words tools/check_words.c)
target_link_libraries(bench-check-words PRIVATE sleet_allocator bench_common sleet_core)

add_executable(bench-endpoint tools/endpoint.c)
target_link_libraries(bench-endpoint PRIVATE bench_common PkgConfig::MICROHTTPD)

add_custom_target(bench-tools DEPENDS bench-produce bench-floor bench-check bench-check-words bench-endpoint)
